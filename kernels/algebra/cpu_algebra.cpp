// OpenBLAS runs single-threaded on tiles that oneTBB hands out: one thread pool, and the same tiles on any machine.

#include <cblas.h>
#include <fmt/core.h>
#include <lapacke.h>

#include <cmath>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "gaussid/compute.h"
#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "kernels/algebra/algebra.h"

// Only builds of OpenBLAS that choose their kernels at run time have these.
extern "C" __attribute__((weak)) void gotoblas_dynamic_init();
extern "C" __attribute__((weak)) void gotoblas_dynamic_quit();

namespace gaussid {
namespace {

/// OpenBLAS picks kernels by CPU model, and falls back to narrow ones on models newer than itself.
void match_kernels_to_cpu() {
  const std::string_view current = openblas_get_corename();
  const InstructionSet widest = instruction_sets().back();
  const bool narrow = current == "Prescott" || current == "Barcelona" || current == "Sandybridge";
  const bool avx2 = current == "Haswell" || current == "Zen";
  const bool too_narrow = widest == InstructionSet::avx512 ? narrow || avx2 : widest == InstructionSet::avx2 && narrow;
  constexpr const char* kVariable = "OPENBLAS_CORETYPE";
  if (!too_narrow || gotoblas_dynamic_init == nullptr || std::getenv(kVariable) != nullptr) return;
  setenv(kVariable, widest == InstructionSet::avx512 ? "SkylakeX" : "Haswell", 1);
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  unsetenv(kVariable);
}

void prepare_openblas() {
  static std::once_flag once;
  std::call_once(once, [] {
    openblas_set_num_threads(1);
    match_kernels_to_cpu();
  });
}

int narrow(Index value) { return static_cast<int>(value); }
CBLAS_TRANSPOSE cblas(Transpose op) { return op == Transpose::yes ? CblasTrans : CblasNoTrans; }
Transpose flipped(Transpose op) { return op == Transpose::yes ? Transpose::no : Transpose::yes; }

/// Rows of op(matrix).
template <class T>
MatrixView<T> rows_of(MatrixView<T> matrix, Transpose op, Range range) {
  return op == Transpose::no ? matrix.row_range(range.first, range.count) : matrix.col_range(range.first, range.count);
}

/// Large tiles run at the best rate, but there must be enough of them to share out.
Index tile_side(Index rows, Index cols) {
  Index side = 1536;
  while (side > 192 && pieces(rows, side) * pieces(cols, side) < 16) side /= 2;
  return side;
}

template <class T>
class CpuAlgebra final : public Algebra<T> {
  using In = MatrixView<const T>;
  using Out = MatrixView<T>;
  static constexpr Index kLeaf = 192;

 public:
  void multiply(T alpha, In a, Transpose op_a, In b, Transpose op_b, T beta, Out c) override {
    const Index side = tile_side(c.rows(), c.cols());
    const Index down = pieces(c.rows(), side), across = pieces(c.cols(), side);
    parallel_for(down * across, [&](Index tile) {
      multiply_tile(alpha, a, op_a, b, op_b, beta, c, even_piece(c.rows(), down, tile / across),
                    even_piece(c.cols(), across, tile % across));
    });
  }

  void add_gram(T alpha, In a, Transpose op, Out c) override {
    const Index count = pieces(c.rows(), tile_side(c.rows(), c.rows()));
    parallel_for(count * count, [&](Index tile) {
      const Range rows = even_piece(c.rows(), count, tile / count), cols = even_piece(c.rows(), count, tile % count);
      if (cols.first < rows.first) multiply_tile(alpha, a, op, a, flipped(op), 1, c, rows, cols);
      if (cols.first != rows.first || a.empty()) return;
      by_precision<T>(cblas_ssyrk, cblas_dsyrk)(CblasRowMajor, CblasLower, cblas(op), narrow(rows.count), depth(a, op),
                                                alpha, rows_of(a, op, rows).data(), narrow(a.stride()), 1,
                                                &c(rows.first, rows.first), narrow(c.stride()));
    });
  }

  bool factorize(Out a) override {
    const Index n = a.rows(), half = n / 2;
    if (n <= kLeaf) {
      // A row-major lower triangle is a column-major upper one.
      return by_precision<T>(LAPACKE_spotrf, LAPACKE_dpotrf)(LAPACK_COL_MAJOR, 'U', narrow(n), a.data(),
                                                             narrow(a.stride())) == 0;
    }
    const Out head = a.block(0, 0, half, half), below = a.block(half, 0, n - half, half);
    const Out tail = a.block(half, half, n - half, n - half);
    if (!factorize(head)) return false;
    divide(below, head, Transpose::yes);
    add_gram(-1, below, Transpose::no, tail);
    return factorize(tail);
  }

  void divide(Out rows, In factor, Transpose op) override {
    const Index n = factor.rows(), half = n / 2;
    if (n <= kLeaf) {
      parallel_ranges(rows.rows(), 64, [&](Range range) {
        by_precision<T>(cblas_strsm, cblas_dtrsm)(
            CblasRowMajor, CblasRight, CblasLower, cblas(op), CblasNonUnit, narrow(range.count), narrow(n), 1,
            factor.data(), narrow(factor.stride()), &rows(range.first, 0), narrow(rows.stride()));
      });
      return;
    }
    Range early{0, half}, late{half, n - half};
    if (op == Transpose::no) std::swap(early, late);
    const auto part = [&](Range range) { return rows.col_range(range.first, range.count); };
    const auto diagonal = [&](Range range) { return factor.block(range.first, range.first, range.count, range.count); };
    divide(part(early), diagonal(early), op);
    multiply(-1, part(early), Transpose::no, factor.block(half, 0, n - half, half), op, 1, part(late));
    divide(part(late), diagonal(late), op);
  }

  std::vector<T> diagonalize(Out a) override {
    const Index n = a.rows();
    if (n > kLargestEigenproblem) throw Error(fmt::format("an eigenproblem of size {} is past LAPACK's limit", n));
    std::vector<T> values(n);
    if (a.empty()) return values;
    bool finite = true;
    for (Index i = 0; i < n; ++i) {
      for (const T value : a.row(i).first(i + 1)) finite &= std::isfinite(value);
    }
    // Not by LAPACK's own query: a float rounds its answer down for half of the sizes past 2,894, and it then fails.
    const Matrix<T> work(1, std::max(1 + 6 * n + 2 * n * n, 66 * n));
    std::vector<lapack_int> whole_work(3 + 5 * n);
    if (!finite || by_precision<T>(LAPACKE_ssyevd_work, LAPACKE_dsyevd_work)(
                       LAPACK_COL_MAJOR, 'V', 'U', narrow(n), a.data(), narrow(a.stride()), values.data(), work.data(),
                       narrow(work.cols()), whole_work.data(), narrow(std::ssize(whole_work))) != 0) {
      throw Error("an eigendecomposition did not converge; the features may be too large, so normalize them");
    }
    return values;
  }

 private:
  static int depth(In a, Transpose op) { return narrow(op == Transpose::no ? a.cols() : a.rows()); }

  static void multiply_tile(T alpha, In a, Transpose op_a, In b, Transpose op_b, T beta, Out c, Range rows,
                            Range cols) {
    by_precision<T>(cblas_sgemm, cblas_dgemm)(
        CblasRowMajor, cblas(op_a), cblas(op_b), narrow(rows.count), narrow(cols.count), depth(a, op_a), alpha,
        rows_of(a, op_a, rows).data(), std::max(narrow(a.stride()), 1), rows_of(b, flipped(op_b), cols).data(),
        std::max(narrow(b.stride()), 1), beta, &c(rows.first, cols.first), narrow(c.stride()));
  }
};

}  // namespace

template <class T>
std::unique_ptr<Algebra<T>> make_cpu_algebra() {
  prepare_openblas();
  return std::make_unique<CpuAlgebra<T>>();
}

template <class T>
void symmetrize(MatrixView<T> matrix) {
  parallel_ranges(matrix.rows(), 32, [&](Range rows) {
    for (Index j = rows.first + 1; j < matrix.cols(); ++j) {
      for (Index i = rows.first; i < std::min(rows.end(), j); ++i) matrix(i, j) = matrix(j, i);
    }
  });
}

const char* blas_kernels() {
  prepare_openblas();
  return openblas_get_corename();
}

template std::unique_ptr<Algebra<float>> make_cpu_algebra();
template std::unique_ptr<Algebra<double>> make_cpu_algebra();
template void symmetrize(MatrixView<float>);
template void symmetrize(MatrixView<double>);

}  // namespace gaussid
