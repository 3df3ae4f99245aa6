#pragma once

// Rows of distances to identities, and the rules that make one of several. All are computed as they are read.

#include "gaussid/matchers.h"

namespace gaussid {

/// How a matcher's matrix becomes one of paired probes by identities.
struct IdentityView {
  std::vector<Index> rows;     ///< The matcher's row of each probe.
  std::vector<Index> columns;  ///< The identity's column for each gallery image; negative to leave it out.
  Index identities = 0;
  std::vector<Label> query_labels, gallery_labels;  ///< The matcher's own, which tell the pairs that ranking drops.
};

using MatcherRows = std::vector<std::shared_ptr<const FeatureRows>>;

std::shared_ptr<const FeatureRows> least_per_identity(std::shared_ptr<const FeatureRows> distances, IdentityView view);

std::shared_ptr<const FeatureRows> fused_ranks(MatcherRows matchers, RankRule rule);

/// Reads each matcher once to find its range. The weights sum to 1.
std::shared_ptr<const FeatureRows> weighted_sum(MatcherRows matchers, std::vector<double> weights);

}  // namespace gaussid
