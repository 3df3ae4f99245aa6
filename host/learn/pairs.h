#pragma once

// Sums over cross-camera pairs of images, without the pairs. For a set of pairs with graph Laplacian L, the sum of
// (a - b)(a - b)ᵀ is Xᵀ L X, and the Laplacians of "same identity" and "same camera" act through sums over groups.

#include <vector>

#include "gaussid/features.h"

namespace gaussid {

/// Images that are equal in some key.
struct Groups {
  std::vector<Index> group_of;
  std::vector<Index> sizes;

  double pairs() const;
};

struct CrossCameraPairs {
  explicit CrossCameraPairs(std::span<const Label> labels);

  /// Each row v becomes v L / extra_count, for the pairs of different identities.
  template <class T>
  void apply_extra(MatrixView<T> rows) const;

  Groups everyone, camera, person, view;  ///< A view is one person in one camera.
  double intra_count, extra_count;
};

/// A change of basis among images that makes the same-identity Laplacian diagonal: a sequence of plane rotations, each
/// of which turns the sums of two groups into the sum of both and the contrast between them.
struct Contrasts {
  struct Rotation {
    Index sum, contrast;
    double cosine, sine;
  };

  /// The labels are sorted by identity, then camera.
  explicit Contrasts(std::span<const Label> sorted);

  /// Moves images so that those with a weight come first. Returns, for each new position, the old one.
  std::vector<Index> put_weighted_first();

  /// For a matrix with a row per image.
  template <class T>
  void rotate_rows(MatrixView<T> matrix) const;

  /// For one value per image.
  template <class T>
  void rotate(std::span<T> values) const;
  template <class T>
  void rotate_back(std::span<T> values) const;

  std::vector<Rotation> rotations;
  std::vector<double> weights;  ///< The Laplacian's diagonal in the new basis.
};

/// Positions of the labels by identity, then camera, without junk.
std::vector<Index> sorted_by_identity(std::span<const Label> labels);

}  // namespace gaussid
