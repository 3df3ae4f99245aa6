// With M the identities' weighted mean offsets and S the regularized scatter within them, the solutions of
// MᵀM w = λ S w are combinations of the rows of M S⁻¹, by the eigenvectors of the small matrix M S⁻¹ Mᵀ.

#include <fmt/core.h>

#include <set>

#include "gaussid/error.h"
#include "host/core/vectors.h"
#include "host/learn/centered.h"

namespace gaussid {
namespace {

template <class T>
Matrix<T> weighted_offsets(const CenteredRows& rows) {
  const MatrixView<const double> means = rows.group_means();
  Matrix<T> offsets(means.rows(), means.cols());
  for (Index i = 0; i < means.rows(); ++i) {
    const double weight = std::sqrt(static_cast<double>(rows.groups().sizes[i]));
    for (Index j = 0; j < means.cols(); ++j) offsets(i, j) = static_cast<T>(weight * (means(i, j) - rows.mean()[j]));
  }
  return offsets;
}

/// Adds the ridge, replaces the matrix by its Cholesky factor, and returns the ridge.
template <class T>
T factorize_shrunk(Algebra<T>& algebra, MatrixView<T> scatter, const CenteredRows& rows, double shrinkage) {
  const double trace = sum_of(scatter.rows(), [&](Index i) { return scatter(i, i); });
  if (!(trace > 0)) throw Error("fisher has nothing to learn from: each identity's training images are all alike");
  // The mean is over the principal components, where all the scatter lies.
  const auto ridge = static_cast<T>(shrinkage * trace / static_cast<double>(std::min(rows.rows() - 1, rows.cols())));
  for (Index i = 0; i < scatter.rows(); ++i) scatter(i, i) += ridge;
  if (!algebra.factorize(scatter)) throw Error("the scatter within identities is singular; raise --shrinkage");
  return ridge;
}

/// offsets S⁻¹
template <class T>
Matrix<T> divided_by_scatter(Algebra<T>& algebra, const CenteredRows& rows, MatrixView<const T> offsets,
                             double shrinkage) {
  Matrix<T> result = Matrix<T>::copy_of(offsets);
  if (rows.cols() <= rows.rows()) {
    const Matrix<T> scatter = rows.scatter(algebra);
    factorize_shrunk<T>(algebra, scatter, rows, shrinkage);
    algebra.solve(result, scatter);
    return result;
  }
  // By Woodbury's identity, through the smaller Gram matrix.
  const Matrix<T> within = rows.all<T>(), gram(rows.rows(), rows.rows());
  const auto held = algebra.hold(within);
  algebra.add_gram(1, within, kPlain, gram);
  const T ridge = factorize_shrunk<T>(algebra, gram, rows, shrinkage);
  const Matrix<T> overlap = algebra.product(offsets, kPlain, within, kTransposed);
  algebra.solve(overlap, gram);
  algebra.multiply(-1 / ridge, overlap, kPlain, within, kPlain, 1 / ridge, result);
  return result;
}

/// With more identities than dimensions, the eigenproblem is smaller among the dimensions, once S is whitened.
template <class T>
Matrix<T> directions_by_whitening(Algebra<T>& algebra, const CenteredRows& rows, double shrinkage,
                                  const Components& components) {
  const Matrix<T> offsets = weighted_offsets<T>(rows), scatter = rows.scatter(algebra);
  factorize_shrunk<T>(algebra, scatter, rows, shrinkage);
  algebra.divide(offsets, scatter, kTransposed);
  Matrix<T> directions =
      kept_eigenpairs<T>(algebra, algebra.product(offsets, kTransposed, offsets, kPlain), components).vectors;
  algebra.divide(directions, scatter, kPlain);
  return directions;
}

template <class T>
Matrix<T> directions_by_identities(Algebra<T>& algebra, const CenteredRows& rows, double shrinkage,
                                   const Components& components) {
  const Matrix<T> offsets = weighted_offsets<T>(rows),
                  divided = divided_by_scatter<T>(algebra, rows, offsets, shrinkage);
  const EigenPairs<T> pairs =
      kept_eigenpairs<T>(algebra, algebra.product(divided, kPlain, offsets, kTransposed), components);
  for (Index i = 0; i < pairs.vectors.rows(); ++i) scale(pairs.vectors.row(i), 1 / std::sqrt(pairs.values[i]));
  return algebra.product(pairs.vectors, kPlain, divided, kPlain);
}

/// Scaled so that the regularized covariance within identities becomes the identity.
template <class T>
Projection discriminants(const CenteredRows& rows, double shrinkage, Components components,
                         const ComputeOptions& compute) {
  const auto identities = static_cast<int>(rows.groups().sizes.size());
  components.count = std::min(components.count.value_or(identities), identities - 1);
  const auto solve = identities > rows.cols() ? directions_by_whitening<T> : directions_by_identities<T>;
  const Matrix<T> directions = solve(*rows.algebra<T>(compute), rows, shrinkage, components);
  scale(std::span(directions.data(), directions.rows() * directions.cols()),
        std::sqrt(static_cast<double>(rows.rows())));
  return projection_of<T>(directions, rows.mean());
}

Projection textbook_fisher(const FeatureRows& features, const Groups& groups, const Components& components,
                           const ComputeOptions& compute) {
  // Only so that duplicate images do not make the scatter singular.
  constexpr double kTrace = 1e-9;
  const CenteredRows rows(features);
  const auto algebra = rows.algebra<double>(compute);
  const Components reduction{static_cast<int>(features.rows() - std::ssize(groups.sizes))};
  const Matrix<double> axes = principal_axes(*algebra, rows, reduction).vectors;
  const Matrix<double> columns = rows.projected<double>(*algebra, axes);
  const Matrix<float> values(columns.cols(), columns.rows());
  for (Index i = 0; i < columns.rows(); ++i)
    copy(MatrixView(columns.row(i).data(), columns.cols(), 1), values.col_range(i, 1));
  const RowsInMemory reduced(values);
  const Projection inner = discriminants<double>({reduced, groups}, kTrace, components, compute);
  for (Index i = 0; i < inner.directions.rows(); ++i) scale_to_unit(inner.directions.row(i));
  return projection_of<double>(algebra->product(Matrix<double>::copy_of(inner.directions), kPlain, axes, kPlain),
                               rows.mean());
}

}  // namespace

void validate(const FisherOptions& options) {
  if (!(options.shrinkage >= 1e-6 && options.shrinkage <= 1e6)) {
    throw OptionError(
        fmt::format("shrinkage is {}, but must be from 1e-6 to 1e6; for none, pass --textbook", options.shrinkage));
  }
}

void check_fisher_labels(std::span<const Label> labels) {
  std::set<int> identities;
  for (const Label& label : labels) identities.insert(label.identity);
  if (identities.size() < 2)
    throw Error(fmt::format("fisher needs at least two identities to train on, not {}", identities.size()));
  if (identities.size() == labels.size()) {
    throw Error("fisher needs an identity with two training images, and each has only one; use --method pca");
  }
}

Projection fit_fisher(const FeatureRows& features, std::span<const Label> labels, const FisherOptions& options,
                      const Components& components, const ComputeOptions& compute) {
  validate(options);
  validate(components);
  const Groups groups = identity_groups(features, labels);
  check_fisher_labels(labels);
  if (options.textbook) return textbook_fisher(features, groups, components, compute);
  const CenteredRows rows(features, groups);
  // A smaller ridge would drown in the rounding of single precision.
  const bool single = rows.suits_single(compute) && options.shrinkage >= 0.01;
  return (single ? discriminants<float> : discriminants<double>)(rows, options.shrinkage, components, compute);
}

}  // namespace gaussid
