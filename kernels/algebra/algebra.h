#pragma once

#include <memory>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid {

enum class Transpose { no, yes };
inline constexpr Transpose kPlain = Transpose::no, kTransposed = Transpose::yes;

/// LAPACK counts the workspace of an eigendecomposition in 32 bits.
inline constexpr Index kLargestEigenproblem = 32'766;

/// Dense linear algebra on row-major matrices in host memory, by OpenBLAS or by cuBLAS and cuSOLVER.
/// Symmetric and triangular matrices are their lower triangles; the upper ones may be overwritten.
template <class T>
class Algebra {
 public:
  using In = MatrixView<const T>;
  using Out = MatrixView<T>;

  virtual ~Algebra() = default;

  /// c = alpha op(a) op(b) + beta c
  virtual void multiply(T alpha, In a, Transpose op_a, In b, Transpose op_b, T beta, Out c) = 0;

  /// c += alpha op(a) op(a)ᵀ
  virtual void add_gram(T alpha, In a, Transpose op, Out c) = 0;

  /// Replaces `a` by its Cholesky factor. False if it is not positive definite.
  virtual bool factorize(Out a) = 0;

  /// rows = rows op(factor)⁻¹
  virtual void divide(Out rows, In factor, Transpose op) = 0;

  /// Replaces a symmetric matrix by its eigenvectors, a row each, and returns the eigenvalues, ascending.
  virtual std::vector<T> diagonalize(Out a) = 0;

  /// While the result lives, a device keeps its own copy of `matrix`: calls on it or its blocks transfer nothing, and
  /// what they write reaches the host only through fetch().
  virtual std::shared_ptr<void> hold(In /*matrix*/) { return nullptr; }
  virtual void fetch(Out /*held*/) {}
  virtual bool on_gpu() const { return false; }

  Matrix<T> product(In a, Transpose op_a, In b, Transpose op_b) {
    Matrix<T> c(op_a == Transpose::no ? a.rows() : a.cols(), op_b == Transpose::no ? b.cols() : b.rows());
    multiply(1, a, op_a, b, op_b, 0, c);
    return c;
  }

  /// rows = rows (factor factorᵀ)⁻¹
  void solve(Out rows, In factor) {
    divide(rows, factor, Transpose::yes);
    divide(rows, factor, Transpose::no);
  }
};

/// Picks a library's routine for float or for double.
template <class T, class Single, class Double>
constexpr auto by_precision(Single single, Double twice) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return twice;
  }
}

/// Results do not depend on the number of threads. Any thread may call it.
template <class T>
std::unique_ptr<Algebra<T>> make_cpu_algebra();

/// Copies the lower triangle to the upper.
template <class T>
void symmetrize(MatrixView<T> matrix);

/// The kernels that OpenBLAS runs, such as "Haswell".
const char* blas_kernels();

}  // namespace gaussid
