// XQDA with W from the singular vectors of intra⁻¹ extra, and a square root of its metric M folded into W.

#include <limits>

#include "host/core/vectors.h"
#include "host/learn/lanczos.h"
#include "host/learn/xqda_forms.h"

namespace gaussid {
namespace {

using Doubles = Matrix<double>;
using View = MatrixView<const double>;

/// (W S Wᵀ)⁻¹, taking the reciprocal of only those eigenvalues that are more than rounding error.
Doubles projected_inverse(Algebra<double>& algebra, View w, View scatter) {
  const Doubles vectors = algebra.product(algebra.product(w, kPlain, scatter, kPlain), kPlain, w, kTransposed);
  const std::vector<double> values = algebra.diagonalize(vectors);
  for (Index i = 0; i < w.rows(); ++i) {
    scale(vectors.row(i), values[i] > 1e-14 * std::abs(values.back()) ? 1 / std::sqrt(values[i]) : 0);
  }
  return algebra.product(vectors, kTransposed, vectors, kPlain);
}

Doubles solve(Algebra<double>& algebra, const TrainingSet<double>& set, const XqdaOptions& options) {
  const Scatters<double> scatters = accumulate_scatters(algebra, set, options.ridge);
  const Doubles factor = Doubles::copy_of(scatters.intra), ratio = Doubles::copy_of(scatters.extra);
  factorize_intra<double>(algebra, factor);
  algebra.solve(ratio, factor);
  const Doubles singular_vectors(set.cols, set.cols);
  algebra.add_gram(1, ratio, kTransposed, singular_vectors);
  const Index kept =
      count_kept(algebra.diagonalize(singular_vectors), std::pow(options.min_ratio, 2), options.components);
  const View w = singular_vectors.row_range(set.cols - kept, kept);

  const Doubles metric = projected_inverse(algebra, w, scatters.intra);
  const Doubles between = projected_inverse(algebra, w, scatters.extra);
  for (Index i = 0; i < kept; ++i) add_scaled(metric.row(i), -options.min_ratio, between.row(i));
  const std::vector<double> weights = algebra.diagonalize(metric);
  const Doubles root(kept, kept);
  for (Index i = 0; i < kept; ++i) {
    const double weight = weights[kept - 1 - i];
    add_scaled(root.row(i), weight > 0 ? std::sqrt(weight) : i == 0 ? 1 : 0, metric.row(kept - 1 - i));
  }
  return algebra.product(root, kPlain, w, kPlain);
}

}  // namespace

template <class T>
Matrix<T> xqda_by_svd(Algebra<T>& wide, Algebra<double>& algebra, const TrainingSet<T>& set,
                      const XqdaOptions& options) {
  const Index n = set.rows();
  if (n >= set.cols) {
    const auto read = [&](std::span<const Index> positions, MatrixView<double> out) {
      const Matrix<T> rows(out.rows(), out.cols());
      set.read(positions, rows);
      copy<T>(rows, out);
    };
    return Matrix<T>::copy_of(solve(algebra, {set.labels, set.cols, read}, options));
  }

  // Solve in an orthonormal basis of the images' span, from the eigenvectors of their Gram matrix.
  const Matrix<T> rows(n, set.cols), gram(n, n);
  set.read(indices(n), rows);
  wide.add_gram(1, rows, kPlain, gram);
  const Doubles vectors = Doubles::copy_of(gram);
  const std::vector<double> values = algebra.diagonalize(vectors);
  const Index rank = count_kept(values, std::numeric_limits<T>::epsilon() * values.back(), std::nullopt);
  const View basis = vectors.row_range(n - rank, rank);
  const auto length = [&](Index k) { return std::sqrt(std::max(values[n - rank + k], 1e-30)); };
  const auto read = [&](std::span<const Index> positions, MatrixView<double> out) {
    for (Index i = 0; i < out.rows(); ++i) {
      for (Index k = 0; k < rank; ++k) out(i, k) = basis(k, positions[i]) * length(k);
    }
  };
  const Doubles directions = solve(algebra, {set.labels, rank, read}, options);
  for (Index i = 0; i < directions.rows(); ++i) {
    for (Index k = 0; k < rank; ++k) directions(i, k) /= length(k);
  }
  return wide.product(Matrix<T>::copy_of(algebra.product(directions, kPlain, basis, kPlain)), kPlain, rows, kPlain);
}

template Matrix<float> xqda_by_svd(Algebra<float>&, Algebra<double>&, const TrainingSet<float>&, const XqdaOptions&);
template Matrix<double> xqda_by_svd(Algebra<double>&, Algebra<double>&, const TrainingSet<double>&, const XqdaOptions&);

}  // namespace gaussid
