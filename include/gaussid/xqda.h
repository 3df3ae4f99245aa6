#pragma once

#include <optional>

#include "gaussid/compute.h"
#include "gaussid/features.h"

namespace gaussid {

/// `eig` solves the generalized eigenproblem; `svd` does as the published code, to reproduce published tables.
enum class Solver { eig, svd };
constexpr std::array<std::string_view, 2> names_of(Solver) { return {"eig", "svd"}; }

/// The svd solver needs images or dimensions to be no more than this.
inline constexpr Index kMaxSvdSize = 5000;

struct XqdaOptions {
  Solver solver = Solver::eig;
  double ridge = 1e-3;            ///< Added to the intra-identity covariance's diagonal; assumes normalized features.
  std::optional<int> components;  ///< At most this many. Default: every direction that separates identities.
  /// Keep the directions whose variance between identities is more than this many times that within them.
  double min_ratio = 1;

  bool operator==(const XqdaOptions&) const = default;
};

void validate(const XqdaOptions& options);

/// Throws Error unless there are two identities, and one that two cameras see.
void check_xqda_labels(std::span<const Label> labels);

/// Maps x to directions x - center.
struct Projection {
  Matrix<float> directions;   ///< A row each, the most telling first.
  std::vector<float> center;  ///< Where the training mean lands.
  std::vector<float> mean;    ///< That mean, for the methods that can reconstruct.
};

/// Learns the subspace in which images of one person, seen by different cameras, lie close. XQDA's distance is the
/// squared Euclidean distance there.
Projection fit_xqda(const FeatureRows& features, std::span<const Label> labels, const XqdaOptions& options = {},
                    const ComputeOptions& compute = {});

}  // namespace gaussid
