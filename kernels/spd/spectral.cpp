#include "kernels/spd/spectral.h"

#include "host/core/vectors.h"
#include "kernels/algebra/algebra.h"

namespace gaussid::spd {
namespace {

// Past this size a vector's worth of matrices leaves the cache, and LAPACK is faster.
constexpr int kLargestInLanes = 128;

template <class T>
MatrixView<T> square(std::span<T> values) {
  const int n = side_of(std::ssize(values));
  return {values.data(), n, n};
}

template <class T>
Extremes apply_by_lapack(const Spectral& spectral, MatrixView<const T> x, MatrixView<const T> w, MatrixView<T> out) {
  const auto algebra = make_cpu_algebra<T>();
  const Matrix<T> vectors = w.empty()
                                ? Matrix<T>::copy_of(x)
                                : algebra->product(algebra->product(w, kPlain, x, kPlain), kPlain, w, kTransposed);
  Extremes extremes;
  if (spectral.function == MatrixFunction::identity) {
    copy<T>(vectors, out);
  } else {
    const std::vector<T> values = algebra->diagonalize(vectors);
    extremes = {values.front(), values.back()};
    const Matrix<T> scaled = Matrix<T>::copy_of(vectors);
    for (Index i = 0; i < x.rows(); ++i) {
      scale(scaled.row(i), simd::spectral_value(spectral.function, spectral.exponent, values[i], values.back()));
    }
    algebra->multiply(1, vectors, kTransposed, scaled, kPlain, 0, out);
  }
  symmetrize(out);
  return extremes;
}

}  // namespace

int side_of(Index area) { return static_cast<int>(std::lround(std::sqrt(static_cast<double>(area)))); }

Index task_size(int n) { return n > kLargestInLanes ? 1 : 16 * std::max(1, 2048 / (n * n)); }

template <class T>
std::vector<Extremes> apply(const Spectral& spectral, MatrixView<const T> matrices, MatrixView<const T> whiteners,
                            MatrixView<T> out) {
  const int n = side_of(matrices.cols());
  std::vector<Extremes> extremes(matrices.rows());
  const Index whitener_stride = whiteners.rows() > 1 ? whiteners.stride() : 0;
  if (n > kLargestInLanes) {
    for (Index i = 0; i < matrices.rows(); ++i) {
      const auto w = whiteners.empty() ? whiteners : square(whiteners.row(whitener_stride == 0 ? 0 : i));
      extremes[i] = apply_by_lapack(spectral, square(matrices.row(i)), w, square(out.row(i)));
    }
    return extremes;
  }
  const simd::Kernels& kernels = simd::kernels(spectral.instruction_set);
  thread_local Matrix<std::byte> workspace;
  if (const auto bytes = static_cast<Index>(kernels.spectral_workspace(n)); workspace.cols() < bytes) {
    workspace = Matrix<std::byte>(1, bytes);
  }
  const math::LogShifts* shifts = std::is_same_v<T, double>
                                      ? &math::widest_log_shifts()
                                      : math::log_shifts_for(false, kLargestInLanes * simd::kLargestSingleCondition);
  by_precision<T>(kernels.spectral_single, kernels.spectral_double)(
      {n, matrices.rows(), matrices.data(), whiteners.empty() ? nullptr : whiteners.data(), whitener_stride,
       spectral.function, spectral.exponent, spectral.by_shifts ? shifts : nullptr, out.data(),
       reinterpret_cast<double*>(extremes.data()), workspace.data()});
  return extremes;
}

template std::vector<Extremes> apply(const Spectral&, ConstFloatRows, ConstFloatRows, FloatRows);
template std::vector<Extremes> apply(const Spectral&, Doubles, Doubles, MatrixView<double>);

Matrix<double> applied(const Spectral& spectral, Doubles matrices, Doubles whiteners) {
  Matrix<double> out(matrices.rows(), matrices.cols());
  apply<double>(spectral, matrices, whiteners, out);
  return out;
}

Matrix<double> mean_over_tasks(Index count, int n, const std::function<Matrix<double>(Range)>& rows_of) {
  constexpr Index kMostSums = 128;
  const Index size = task_size(n), tasks = pieces(count, size);
  const Matrix<double> sums(std::min(tasks, kMostSums), Index{n} * n);
  parallel_for(sums.rows(), [&](Index sum) {
    for (Index task = sum; task < tasks; task += sums.rows()) {
      const Matrix<double> rows = rows_of({task * size, std::min(size, count - task * size)});
      for (Index i = 0; i < rows.rows(); ++i) add_scaled(sums.row(sum), 1, rows.row(i));
    }
  });
  Matrix<double> mean(1, sums.cols());
  for (Index i = 0; i < sums.rows(); ++i) add_scaled(mean.row(0), 1 / static_cast<double>(count), sums.row(i));
  return mean;
}

// W follows each geodesic without being made symmetric again. That transports its frame in parallel, so successive
// gradients can be compared, and Barzilai and Borwein's rule gives the step. The Hessian is at least the identity.
Matrix<double> karcher_whitener(Doubles mean_log, const std::function<Matrix<double>(Doubles)>& mean_log_at,
                                double tolerance) {
  constexpr int kMostSteps = 100, kMostStalls = 5;
  const auto algebra = make_cpu_algebra<double>();
  const auto exp_of = [](Doubles matrix, double factor) {
    const Matrix<double> scaled = Matrix<double>::copy_of(matrix);
    scale(scaled.row(0), factor);
    return applied({MatrixFunction::exp}, scaled);
  };
  const auto times = [&](Doubles a, Transpose op, Doubles b) {
    Matrix<double> product(1, a.cols());
    algebra->multiply(1, square(a.row(0)), op, square(b.row(0)), kPlain, 0, square(product.row(0)));
    return product;
  };
  Matrix<double> whitener = exp_of(mean_log, -0.5), last;
  double step = 0.8, best = HUGE_VAL;
  for (int iteration = 0, stalls = 0; iteration < kMostSteps && stalls < kMostStalls; ++iteration) {
    Matrix<double> gradient = mean_log_at(whitener);
    const double norm = std::sqrt(squared_norm(gradient.row(0)));
    if (!last.empty()) {
      const double before = squared_norm(last.row(0));
      const double fall = before - sum_of(last.cols(), [&](Index i) { return last(0, i) * gradient(0, i); });
      if (fall > 0) step = std::min(step * before / fall, 1.0);
    }
    whitener = times(exp_of(gradient, -step / 2), kPlain, whitener);
    if (!(norm >= tolerance)) break;
    stalls = norm < best ? 0 : stalls + 1;  // Rounding sets a floor that depends on the matrices' condition.
    best = std::min(best, norm);
    last = std::move(gradient);
  }
  return applied({MatrixFunction::power, 0.5}, times(whitener, kTransposed, whitener));
}

}  // namespace gaussid::spd
