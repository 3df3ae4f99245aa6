#include "host/learn/lanczos.h"

#include "host/core/parallel.h"
#include "host/core/random.h"
#include "host/core/vectors.h"

namespace gaussid {
namespace {

// Up to this many blocks, one step on the whole space is faster than iterating.
constexpr Index kWholeSpaceBlocks = 8;

template <class T>
class Lanczos {
  static constexpr bool kSingle = std::is_same_v<T, float>;
  static constexpr double kResidual = kSingle ? 1e-2 : 1e-6;
  /// Of a squared length, relative to the largest, below which a direction is rounding error.
  static constexpr double kNoise = kSingle ? 1e-6 : 1e-13;

 public:
  Lanczos(Algebra<T>& algebra, const EigenProblem<T>& problem) : algebra_(algebra), problem_(problem) {}

  EigenPairs<T> solve(double threshold, std::optional<int> most) {
    const Index n = problem_.size;
    const bool small = n <= kWholeSpaceBlocks * problem_.block;
    if (small) {
      Matrix<T> identity(n, n);
      for (Index i = 0; i < n; ++i) identity(i, i) = 1;
      append(problem_.apply_b ? orthonormalized(identity, 0) : std::move(identity));
    } else {
      extend(random_rows(problem_.block));
    }
    for (Index done = 0, next_check = 4 * problem_.block;;) {
      const Range fresh{done, used_ - done};
      Matrix<T> remainder = step(fresh);
      done = used_;
      const bool whole = small || used_ == n;
      // A block that shrinks has found an invariant subspace, which may lack copies of a repeated eigenvalue.
      const Index missing = whole ? 0 : problem_.block - extend(remainder);
      if (missing > 0) extend(random_rows(missing));
      const bool exhausted = used_ == done;
      if (!exhausted && (missing > 0 || done < next_check)) continue;

      const Matrix<T> ritz = Matrix<T>::copy_of(projected_.block(0, 0, done, done));
      const std::vector<T> values = algebra_.diagonalize(ritz);
      const Index kept = count_kept(values, threshold, most);
      const Index judged = std::min(kept + 1, done);
      if (exhausted || converged(values, ritz.block(done - judged, fresh.first, judged, fresh.count), remainder)) {
        return pairs(values, ritz, kept);
      }
      next_check = std::max(done + done / 8, 3 * kept);
    }
  }

 private:
  /// Applies the operator to the newest block, records its projection, and returns what lies outside the basis.
  Matrix<T> step(Range fresh) {
    Matrix<T> image = Matrix<T>::copy_of(weighted().row_range(fresh.first, fresh.count));
    problem_.apply_a(image);
    const Matrix<T> overlap = remove_basis(image);
    copy(MatrixView<T>(overlap), projected_.block(fresh.first, 0, fresh.count, used_));
    for (Index i = 0; i < fresh.count; ++i) largest_ = std::max<double>(largest_, overlap(i, fresh.first + i));
    return image;
  }

  Matrix<T> remove_basis(MatrixView<T> rows) {
    Matrix<T> overlap = algebra_.product(rows, kPlain, weighted(), kTransposed);
    if (used_ > 0) algebra_.multiply(-1, overlap, kPlain, basis_.row_range(0, used_), kPlain, 1, rows);
    return overlap;
  }

  Matrix<T> times_b(MatrixView<const T> rows) const {
    Matrix<T> result = Matrix<T>::copy_of(rows);
    if (problem_.apply_b) problem_.apply_b(result);
    return result;
  }

  /// An orthonormal basis of the rows, without directions whose squared length is below `floor`.
  Matrix<T> orthonormalized(MatrixView<const T> rows, double floor) {
    const Matrix<T> gram = algebra_.product(rows, kPlain, times_b(rows), kTransposed);
    const std::vector<T> lengths = algebra_.diagonalize(gram);
    Index first = gram.rows();
    for (; first > 0 && lengths[first - 1] > std::max(floor, 30 * kNoise * lengths.back()); --first) {
      scale(gram.row(first - 1), 1 / std::sqrt(lengths[first - 1]));
    }
    return algebra_.product(gram.row_range(first, gram.rows() - first), kPlain, rows, kPlain);
  }

  /// Adds what is new in rows from which the basis has been removed once, and returns how many that is.
  Index extend(MatrixView<const T> rows) {
    const Matrix<T> rough = orthonormalized(rows, std::pow(10 * kNoise * largest_, 2));
    remove_basis(rough);
    const Matrix<T> clean = orthonormalized(rough, 0.25);
    const Index count = std::min(clean.rows(), problem_.size - used_);
    append(clean.row_range(0, count));
    return count;
  }

  void append(MatrixView<const T> rows) {
    if (used_ + rows.rows() > basis_.rows()) {
      const Index capacity = std::min(2 * (used_ + rows.rows()), problem_.size);
      const auto grow = [&](Matrix<T>& matrix, Index cols) {
        Matrix<T> larger(capacity, cols);
        copy(matrix.row_range(0, used_), larger.block(0, 0, used_, matrix.cols()));
        matrix = std::move(larger);
      };
      grow(basis_, problem_.size);
      if (problem_.apply_b) grow(weighted_, problem_.size);
      grow(projected_, capacity);
    }
    copy(rows, basis_.row_range(used_, rows.rows()));
    if (problem_.apply_b) copy<T>(times_b(rows), weighted_.row_range(used_, rows.rows()));
    used_ += rows.rows();
  }

  Matrix<T> random_rows(Index count) {
    Matrix<T> rows(count, problem_.size);
    for (Index i = 0; i < count; ++i) {
      for (T& value : rows.row(i)) value = static_cast<T>(random_.uniform(-1, 1));
      scale(rows.row(i), std::max(largest_, 1.0));  // On the operator's scale, which extend() judges lengths by.
    }
    remove_basis(rows);
    return rows;
  }

  /// A Ritz vector's residual is its last block of coefficients times the remainder.
  bool converged(const std::vector<T>& values, MatrixView<const T> tails, MatrixView<const T> remainder) {
    const Matrix<T> gram = algebra_.product(remainder, kPlain, times_b(remainder), kTransposed);
    const Matrix<T> images = algebra_.product(tails, kPlain, gram, kPlain);
    for (Index i = 0; i < tails.rows(); ++i) {
      const double squared = sum_of(tails.cols(), [&](Index j) { return images(i, j) * tails(i, j); });
      if (squared > std::pow(kResidual * values[values.size() - tails.rows() + i], 2)) return false;
    }
    return true;
  }

  EigenPairs<T> pairs(const std::vector<T>& values, MatrixView<const T> ritz, Index kept) {
    const Matrix<T> best(kept, ritz.cols());
    for (Index i = 0; i < kept; ++i) copy(ritz.row_range(ritz.rows() - 1 - i, 1), best.row_range(i, 1));
    return {{values.rbegin(), values.rbegin() + kept},
            algebra_.product(best, kPlain, basis_.row_range(0, ritz.cols()), kPlain)};
  }

  MatrixView<const T> weighted() const { return (problem_.apply_b ? weighted_ : basis_).row_range(0, used_); }

  Algebra<T>& algebra_;
  const EigenProblem<T>& problem_;
  Matrix<T> basis_, weighted_;  ///< Orthonormal rows under B, and those rows times B.
  Matrix<T> projected_;         ///< The operator in that basis; its lower triangle.
  Index used_ = 0;
  double largest_ = 0;
  Random random_{0};
};

}  // namespace

template <class T>
EigenPairs<T> leading_eigenpairs(Algebra<T>& algebra, const EigenProblem<T>& problem, double threshold,
                                 std::optional<int> most) {
  return Lanczos<T>(algebra, problem).solve(threshold, most);
}

template EigenPairs<float> leading_eigenpairs(Algebra<float>&, const EigenProblem<float>&, double, std::optional<int>);
template EigenPairs<double> leading_eigenpairs(Algebra<double>&, const EigenProblem<double>&, double,
                                               std::optional<int>);

}  // namespace gaussid
