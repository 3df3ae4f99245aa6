#pragma once

#include "gaussid/distances.h"
#include "gaussid/features.h"

namespace gaussid {

/// Fractions, over the queries that have a true match.
struct Scores {
  Index queries = 0;
  Index unmatched = 0;      ///< Queries left out because the gallery has no true match for them.
  std::vector<double> cmc;  ///< At ranks 1 to 100, or to the gallery's size.
  double map = 0;
  double map_trapezoid = 0;  ///< As Market-1501's own kit computes it.
  double minp = 0;

  double rank(Index k) const { return cmc[std::min(k, std::ssize(cmc)) - 1]; }
};

/// Ranks by Market-1501's rules: junk, and images with both the query's identity and its camera, are dropped, and ties
/// keep the gallery's order. Where there are no cameras, give each image its own. Throws Error if no query has a match.
Scores evaluate(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery);

/// Ranks persons instead of images, by the mean distance over their cross-camera pairs.
Scores evaluate_multi_shot(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery);

}  // namespace gaussid
