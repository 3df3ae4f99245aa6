#include "gaussid/spd.h"

#include <fmt/core.h>

#include <atomic>

#include "gaussid/error.h"
#include "host/core/vectors.h"
#include "kernels/spd/spectral.h"

namespace gaussid::spd {
namespace {

constexpr Spectral kLog{MatrixFunction::log}, kExp{MatrixFunction::exp}, kCongruence{MatrixFunction::identity};

/// One argument of a call, which knows how to name its matrices.
template <class T>
class Argument {
  static constexpr bool kSingle = std::is_same_v<T, float>;

 public:
  Argument(Batch<T> batch, const char* noun) : batch_(batch), noun_(noun), n_(side_of(batch.cols())) {
    if (n_ < 1 || Index{n_} * n_ != batch.cols()) {
      throw Error(fmt::format("a {} must be square, and has {} values", noun, batch.cols()));
    }
  }

  int n() const { return n_; }
  Index count() const { return batch_.rows(); }
  Index area() const { return batch_.cols(); }

  /// The matrices in the range, checked; a single one stands for all.
  template <class U>
  Matrix<U> take(Range range) const {
    Matrix<U> taken(range.count, area());
    for (Index i = 0; i < range.count; ++i) {
      copy(batch_.row_range(index_of(range.first + i), 1), taken.row_range(i, 1));
      if (i == 0 || count() > 1) check(index_of(range.first + i));
    }
    return taken;
  }

  /// f(W X Wᵀ) in double precision.
  Matrix<double> apply(const Spectral& spectral, Range range, Doubles whiteners = {}) const {
    Matrix<double> out(range.count, area());
    const std::vector<Extremes> extremes = spd::apply<double>(spectral, take<double>(range), whiteners, out);
    for (Index i = 0; i < range.count; ++i) check(spectral, extremes[i], range.first + i);
    return out;
  }

  /// f(W X Wᵀ), for at most one W, in the batch's own precision where that is enough. False if it was not for all.
  bool apply_into(const Spectral& spectral, Range range, Doubles whitener, MatrixView<T> out) const {
    Spectral first_try = spectral;
    first_try.by_shifts = kSingle && spectral.function == MatrixFunction::log;
    const std::vector<Extremes> extremes = spd::apply<T>(first_try, take<T>(range), Matrix<T>::copy_of(whitener), out);
    std::vector<Index> again;
    for (Index i = 0; i < range.count; ++i) {
      const bool conditioned =
          extremes[i].smallest > 0 && extremes[i].smallest >= extremes[i].largest / simd::kLargestSingleCondition;
      // The shifts' error is absolute, and would show in the logarithm of a matrix near the identity.
      const bool drowned = first_try.by_shifts && whitener.empty() && squared_norm(out.row(i)) < 0.01 * n_;
      const bool precise = !kSingle || spectral.function == MatrixFunction::exp || (conditioned && !drowned);
      precise ? check(spectral, extremes[i], range.first + i) : again.push_back(i);
    }
    if (again.empty()) return true;
    const Matrix<double> hard(std::ssize(again), area()), done(hard.rows(), area());
    for (Index k = 0; k < hard.rows(); ++k) copy(batch_.row_range(range.first + again[k], 1), hard.row_range(k, 1));
    const std::vector<Extremes> exact = spd::apply<double>(spectral, hard, whitener, done);
    for (Index k = 0; k < hard.rows(); ++k) {
      check(spectral, exact[k], range.first + again[k]);
      copy(done.row_range(k, 1), out.row_range(again[k], 1));
    }
    return false;
  }

 private:
  Index index_of(Index position) const { return count() == 1 ? 0 : position; }

  [[noreturn]] void refuse(Index position, const char* fault) const {
    throw Error(fmt::format("{} {} {}", noun_, index_of(position), fault));
  }

  void check(Index index) const {
    const T* const values = batch_.row(index).data();
    T largest = 0, skew = 0;
    bool finite = true;
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j <= i; ++j) {
        const T gap = std::abs(values[i * n_ + j] - values[j * n_ + i]);
        largest = std::max(largest, std::abs(values[i * n_ + j]));
        skew = std::max(skew, gap);
        finite &= std::isfinite(gap);
      }
    }
    if (!finite) refuse(index, "holds a value that is not finite");
    if (skew > static_cast<T>(1e-4) * largest) refuse(index, "is not symmetric");
  }

  void check(const Spectral& spectral, const Extremes& extremes, Index position) const {
    if (spectral.function != MatrixFunction::exp && !(extremes.smallest > 0))
      refuse(position, "is not positive definite");
    for (const double value : {extremes.smallest, extremes.largest}) {
      if (spectral.function == MatrixFunction::log) break;
      if (simd::spectral_value(spectral.function, spectral.exponent, value, value) > std::numeric_limits<T>::max()) {
        refuse(position, "has a result that is too large for its precision");
      }
    }
  }

  Batch<T> batch_;
  const char* noun_;
  int n_;
};

/// One function of an argument, worked out once if the argument is a single matrix.
template <class T>
class Broadcast {
 public:
  Broadcast(const Argument<T>& argument, const Spectral& spectral) : argument_(argument), spectral_(spectral) {
    if (argument.count() == 1) single_ = argument.apply(spectral, {0, 1});
  }

  /// One row, or one for each position.
  Matrix<double> at(Range range) const {
    return single_.empty() ? argument_.apply(spectral_, range) : Matrix<double>::copy_of(single_);
  }

 private:
  const Argument<T>& argument_;
  Spectral spectral_;
  Matrix<double> single_;
};

template <class T>
Index paired_count(const Argument<T>& a, const Argument<T>& b) {
  if (a.n() != b.n() || (a.count() != b.count() && a.count() != 1 && b.count() != 1)) {
    throw Error(
        fmt::format("{} matrices of size {} cannot be paired with {} of size {}", a.count(), a.n(), b.count(), b.n()));
  }
  return a.count() == 1 ? b.count() : a.count();
}

template <class T>
Matrix<T> function_of(Batch<T> batch, const Spectral& spectral) {
  const Argument<T> matrices(batch, "matrix");
  Matrix<T> out(batch.rows(), batch.cols());
  parallel_ranges(batch.rows(), task_size(matrices.n()), [&](Range range) {
    matrices.apply_into(spectral, range, {}, out.row_range(range.first, range.count));
  });
  return out;
}

template <class T>
Matrix<T> map_at(Batch<T> pole_batch, Batch<T> batch, const Spectral& spectral) {
  const Argument<T> pole(pole_batch, "pole"), matrices(batch, "matrix");
  Matrix<T> out(paired_count(pole, matrices), batch.cols());
  const Broadcast<T> inverse_root(pole, {MatrixFunction::power, -0.5}), root(pole, {MatrixFunction::power, 0.5});
  parallel_ranges(out.rows(), task_size(pole.n()), [&](Range range) {
    copy<double>(applied(kCongruence, matrices.apply(spectral, range, inverse_root.at(range)), root.at(range)),
                 out.row_range(range.first, range.count));
  });
  return out;
}

template <class T, class Differences>
std::vector<T> norms_of(const Argument<T>& a, const Argument<T>& b, const Differences& differences) {
  std::vector<T> norms(paired_count(a, b));
  parallel_ranges(std::ssize(norms), task_size(a.n()), [&](Range range) {
    const Matrix<double> rows = differences(range);
    for (Index i = 0; i < range.count; ++i)
      norms[range.first + i] = static_cast<T>(std::sqrt(squared_norm(rows.row(i))));
  });
  return norms;
}

/// Mean logarithms of a batch. Single precision whitens only while every matrix has been well conditioned.
template <class T>
class MeanLogs {
 public:
  explicit MeanLogs(Batch<T> batch) : matrices_(batch, "matrix") {
    if (batch.rows() == 0) throw Error("there is no mean of no matrices");
  }

  Matrix<double> operator()(Doubles whitener) {
    const bool in_double = std::is_same_v<T, double> || ill_conditioned_;
    return mean_over_tasks(matrices_.count(), matrices_.n(), [&](Range range) {
      if (in_double) return matrices_.apply(kLog, range, whitener);
      const Matrix<T> logs(range.count, matrices_.area());
      if (!matrices_.apply_into(kLog, range, whitener, logs)) ill_conditioned_ = true;
      return Matrix<double>::copy_of(logs);
    });
  }

 private:
  Argument<T> matrices_;
  std::atomic<bool> ill_conditioned_ = false;
};

}  // namespace

template <class T>
Matrix<T> logm(Batch<T> matrices) {
  return function_of(matrices, kLog);
}

template <class T>
Matrix<T> expm(Batch<T> symmetric) {
  return function_of(symmetric, kExp);
}

template <class T>
Matrix<T> sqrtm(Batch<T> matrices) {
  return powm(matrices, 0.5);
}

template <class T>
Matrix<T> powm(Batch<T> matrices, double exponent) {
  if (!std::isfinite(exponent)) throw OptionError("the exponent must be finite");
  return function_of(matrices, {MatrixFunction::power, exponent});
}

template <class T>
Matrix<T> log_map(Batch<T> pole, Batch<T> matrices) {
  return map_at(pole, matrices, kLog);
}

template <class T>
Matrix<T> exp_map(Batch<T> pole, Batch<T> tangents) {
  return map_at(pole, tangents, kExp);
}

template <class T>
std::vector<T> airm_distance(Batch<T> a, Batch<T> b) {
  const Argument<T> first(a, "first matrix"), second(b, "second matrix");
  const bool whiten_by_second = b.rows() == 1;
  const Broadcast<T> whiteners(whiten_by_second ? second : first, {MatrixFunction::power, -0.5});
  return norms_of(first, second, [&](Range range) {
    return (whiten_by_second ? first : second).apply(kLog, range, whiteners.at(range));
  });
}

template <class T>
std::vector<T> log_euclidean_distance(Batch<T> a, Batch<T> b) {
  const Argument<T> first(a, "first matrix"), second(b, "second matrix");
  const Broadcast<T> first_logs(first, kLog), second_logs(second, kLog);
  return norms_of(first, second, [&](Range range) {
    Matrix<double> many = first_logs.at(range), other = second_logs.at(range);
    if (many.rows() < other.rows()) std::swap(many, other);
    for (Index i = 0; i < range.count; ++i) add_scaled(many.row(i), -1, other.row(std::min(i, other.rows() - 1)));
    return many;
  });
}

template <class T>
Matrix<T> airm_mean(Batch<T> batch) {
  MeanLogs<T> mean_log_at(batch);
  const double tolerance = std::is_same_v<T, float> ? 1e-4 * std::sqrt(side_of(batch.cols())) : 1e-10;
  const Matrix<double> whitener = karcher_whitener(mean_log_at({}), std::ref(mean_log_at), tolerance);
  return Matrix<T>::copy_of(applied({MatrixFunction::power, -2}, whitener));
}

template <class T>
Matrix<T> log_euclidean_mean(Batch<T> batch) {
  return Matrix<T>::copy_of(applied(kExp, MeanLogs<T>(batch)({})));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define GAUSSID_INSTANTIATE(T)                                           \
  template Matrix<T> logm<T>(Batch<T>);                                  \
  template Matrix<T> expm<T>(Batch<T>);                                  \
  template Matrix<T> sqrtm<T>(Batch<T>);                                 \
  template Matrix<T> powm<T>(Batch<T>, double);                          \
  template Matrix<T> log_map<T>(Batch<T>, Batch<T>);                     \
  template Matrix<T> exp_map<T>(Batch<T>, Batch<T>);                     \
  template std::vector<T> airm_distance<T>(Batch<T>, Batch<T>);          \
  template std::vector<T> log_euclidean_distance<T>(Batch<T>, Batch<T>); \
  template Matrix<T> airm_mean<T>(Batch<T>);                             \
  template Matrix<T> log_euclidean_mean<T>(Batch<T>);
// NOLINTEND(bugprone-macro-parentheses)
GAUSSID_INSTANTIATE(float)
GAUSSID_INSTANTIATE(double)

}  // namespace gaussid::spd
