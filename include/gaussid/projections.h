#pragma once

// The classical methods: principal components in one and two dimensions, Fisher's discriminants, independent
// components, and prototypes.

#include <cstdint>

#include "gaussid/xqda.h"

namespace gaussid {

/// How many directions to keep: a count or a share, not both. Default: the method's own rule.
struct Components {
  std::optional<int> count;     ///< At most this many.
  std::optional<double> share;  ///< The fewest whose eigenvalues add up to this share of all.

  bool operator==(const Components&) const = default;
};

void validate(const Components& components);

/// Eigenfaces: orthonormal directions of the largest variance. Default: a share of 0.95.
Projection fit_pca(const FeatureRows& features, const Components& components = {}, const ComputeOptions& compute = {});

/// For features that are images of that width. The directions apply to each line of an image, and a compact vector
/// holds the lines' values along one direction after another. Default: a share of 0.8.
Projection fit_2dpca(const FeatureRows& images, Index width, const Components& components = {});

struct FisherOptions {
  /// This many times its mean eigenvalue is added to the diagonal of the scatter within identities.
  double shrinkage = 0.1;
  /// Instead, as first published: PCA to images minus identities, then directions of unit length.
  bool textbook = false;

  bool operator==(const FisherOptions&) const = default;
};

void validate(const FisherOptions& options);

/// Throws Error unless there are two identities, and one with two images.
void check_fisher_labels(std::span<const Label> labels);

/// Fisherfaces. Cameras play no part, and junk must have been left out. Default: one direction fewer than identities.
Projection fit_fisher(const FeatureRows& features, std::span<const Label> labels, const FisherOptions& options = {},
                      const Components& components = {}, const ComputeOptions& compute = {});

/// Symmetric FastICA with the log cosh contrast, after PCA whitening. The sources have unit variance.
/// Default: the principal components of a share of 0.9.
Projection fit_ica(const FeatureRows& features, const Components& components = {}, std::uint64_t seed = 0,
                   const ComputeOptions& compute = {});

/// The same number of vectors for each identity.
struct Prototypes {
  int per_identity = 2;
  std::vector<std::string> identities;
  Matrix<float> vectors;  ///< One identity's after another's.
};

void validate(const Prototypes& prototypes);

/// k-means within each identity, then LVQ1 under Manhattan distance. Identities are named by their labels' numbers.
Prototypes fit_prototypes(const FeatureRows& features, std::span<const Label> labels, int per_identity = 2,
                          std::uint64_t seed = 0);

}  // namespace gaussid
