#pragma once

// What the projection methods share: rows taken relative to the mean of their group, and the choice of directions.

#include "gaussid/projections.h"
#include "host/learn/lanczos.h"
#include "host/learn/pairs.h"

namespace gaussid {

/// Identities in order of first appearance. Throws Error unless there is a label for each row.
Groups identity_groups(const FeatureRows& features, std::span<const Label> labels);

/// Features minus the mean of their group, read on demand.
class CenteredRows {
 public:
  /// Throws Error for fewer than two rows, or a value that is not finite.
  CenteredRows(const FeatureRows& features, Groups groups);
  /// With all rows in one group.
  explicit CenteredRows(const FeatureRows& features);

  Index rows() const { return features_.rows(); }
  Index cols() const { return features_.cols(); }
  const Groups& groups() const { return groups_; }
  MatrixView<const double> group_means() const { return means_; }
  const std::vector<double>& mean() const { return mean_; }

  /// Double precision where it costs next to nothing, or is asked for.
  bool suits_single(const ComputeOptions& compute) const;

  /// For a job that is mostly the product of the rows with themselves.
  template <class T>
  std::unique_ptr<Algebra<T>> algebra(const ComputeOptions& compute) const;

  template <class T>
  Matrix<T> all() const;

  /// The sum of the outer products of the rows; its lower triangle. Holds few rows at a time.
  template <class T>
  Matrix<T> scatter(Algebra<T>& algebra) const;

  /// The rows' values along each direction, a row for each direction.
  template <class T>
  Matrix<T> projected(Algebra<T>& algebra, MatrixView<const T> directions) const;

 private:
  template <class T>
  void read(Index first, MatrixView<T> out) const;
  template <class T, class Visit>
  void for_each_chunk(const Visit& visit) const;

  const FeatureRows& features_;
  Groups groups_;
  Matrix<double> means_;
  std::vector<double> mean_;
};

/// Of a symmetric matrix, which is destroyed, the leading eigenpairs that are asked for and are more than rounding
/// error. Default: all of those. Throws Error if there are none.
template <class T>
EigenPairs<T> kept_eigenpairs(Algebra<T>& algebra, MatrixView<T> symmetric, const Components& components);

/// Relative to the largest, an eigenvalue below this is rounding error.
template <class T>
inline constexpr double kEigenvalueNoise = std::is_same_v<T, float> ? 1e-6 : 1e-12;

inline Components or_share(const Components& components, double share) {
  return components == Components{} ? Components{.share = share} : components;
}

/// The directions, each turned so that its largest element is positive, with the center that the mean lands on.
template <class T>
Projection projection_of(MatrixView<T> directions, std::span<const double> mean);

/// The orthonormal directions of the largest scatter, and that scatter.
template <class T>
EigenPairs<T> principal_axes(Algebra<T>& algebra, const CenteredRows& rows, const Components& components);

}  // namespace gaussid
