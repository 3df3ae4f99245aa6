#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/core/vectors.h"
#include "host/learn/centered.h"

namespace gaussid {
namespace {

// Relative to the size of the eigenproblem, up to this many eigenpairs are found faster by iteration.
constexpr Index kFewOfMany = 12, kSmallestIterated = 400;

bool are_few(const Components& components, Index size) {
  return size > kSmallestIterated && components.count.value_or(size) * kFewOfMany <= size;
}

/// Empty if the matrix has fewer eigenvalues above rounding error than were asked for.
template <class T>
std::optional<EigenPairs<T>> iterated(Algebra<T>& algebra, Index size,
                                      const std::function<void(MatrixView<T>)>& times_matrix, int count) {
  EigenPairs<T> pairs = leading_eigenpairs<T>(algebra, {.size = size, .apply_a = times_matrix, .block = 32}, 0, count);
  if (!(pairs.values.back() > kEigenvalueNoise<T> * pairs.values.front())) return std::nullopt;
  return pairs;
}

template <class T>
EigenPairs<T> scatter_eigenpairs(Algebra<T>& algebra, MatrixView<T> scatter, const Components& components) {
  if (are_few(components, scatter.rows())) {
    symmetrize(scatter);
    const auto times_scatter = [&](MatrixView<T> block) {
      copy<T>(algebra.product(block, kPlain, scatter, kPlain), block);
    };
    if (auto pairs = iterated<T>(algebra, scatter.rows(), times_scatter, *components.count)) return std::move(*pairs);
  }
  return kept_eigenpairs(algebra, scatter, components);
}

/// For a few of many, the Gram matrix itself would cost more than its eigenpairs do.
template <class T>
EigenPairs<T> gram_eigenpairs(Algebra<T>& algebra, MatrixView<const T> rows, const Components& components) {
  if (are_few(components, rows.rows())) {
    const auto times_gram = [&](MatrixView<T> block) {
      algebra.multiply(1, algebra.product(block, kPlain, rows, kPlain), kPlain, rows, kTransposed, 0, block);
    };
    if (auto pairs = iterated<T>(algebra, rows.rows(), times_gram, *components.count)) return std::move(*pairs);
  }
  const Matrix<T> gram(rows.rows(), rows.rows());
  algebra.add_gram(1, rows, kPlain, gram);
  return kept_eigenpairs<T>(algebra, gram, components);
}

template <class T>
Projection pca_in(const CenteredRows& rows, const Components& components, const ComputeOptions& compute) {
  return projection_of<T>(principal_axes(*rows.algebra<T>(compute), rows, components).vectors, rows.mean());
}

}  // namespace

template <class T>
EigenPairs<T> principal_axes(Algebra<T>& algebra, const CenteredRows& rows, const Components& components) {
  if (const Index size = std::min(rows.rows(), rows.cols());
      size > kLargestEigenproblem && !are_few(components, size)) {
    throw Error(fmt::format("with over {} images and dimensions, --components must be a count of at most {}",
                            kLargestEigenproblem, size / kFewOfMany));
  }
  if (rows.cols() <= rows.rows()) return scatter_eigenpairs<T>(algebra, rows.scatter(algebra), components);
  const Matrix<T> centered = rows.all<T>();
  const auto held = algebra.hold(centered);
  EigenPairs<T> axes = gram_eigenpairs<T>(algebra, centered, components);
  axes.vectors = algebra.product(axes.vectors, kPlain, centered, kPlain);
  for (Index i = 0; i < axes.vectors.rows(); ++i)
    scale(axes.vectors.row(i), 1 / std::sqrt(squared_norm(axes.vectors.row(i))));
  return axes;
}

template EigenPairs<float> principal_axes(Algebra<float>&, const CenteredRows&, const Components&);
template EigenPairs<double> principal_axes(Algebra<double>&, const CenteredRows&, const Components&);

Projection fit_pca(const FeatureRows& features, const Components& components, const ComputeOptions& compute) {
  validate(components);
  const CenteredRows rows(features);
  Projection projection =
      (rows.suits_single(compute) ? pca_in<float> : pca_in<double>)(rows, or_share(components, 0.95), compute);
  projection.mean.assign(rows.mean().begin(), rows.mean().end());
  return projection;
}

}  // namespace gaussid
