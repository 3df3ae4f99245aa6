#pragma once

#include "gaussid/distances.h"
#include "gaussid/features.h"

namespace gaussid {

struct ScoreOptions {
  std::vector<double> fars{0.1, 0.01, 0.001};  ///< False accept rates to find the threshold for.
  std::optional<double> threshold;             ///< A threshold to find the rates for.
  int top = 0;                                 ///< If positive, keep each query's Ranking, with this many images.
  bool camera_pairs = false;                   ///< Also score each pair of cameras.
};

void validate(const ScoreOptions& options);

/// What is accepted at distances up to and including a threshold.
struct OperatingPoint {
  double threshold = 0;
  double far = 0;  ///< The share of the impostors.
  double gar = 0;  ///< The share of the genuine.

  double frr() const { return 1 - gar; }
};

/// For a given FAR, the threshold is the largest distance at which that FAR is not exceeded.
struct Tradeoff {
  Index genuine = 0, impostors = 0;
  std::vector<OperatingPoint> curve;                      ///< For a series of FARs from 0 to 1 that is always the same.
  std::vector<std::pair<double, OperatingPoint>> at_far;  ///< For each of ScoreOptions::fars.
  std::optional<OperatingPoint> at_threshold;
};

/// The shares of the pairs in equal steps from `low` to `high`.
struct Histogram {
  double low = 0, high = 0;
  std::vector<double> genuine, impostors;
};

/// Over the pairs of a query and a gallery image that ranking keeps. Up to 2²¹ pairs all of it is exact. With more,
/// `eer` and the GARs of `at_far` are within 0.0002, or two genuine pairs if that is more.
struct Verification : Tradeoff {
  double eer = 0;  ///< As FVC2000 and pyeer define it.
  double eer_threshold = 0;
  Histogram histogram;
};

struct RankedImage {
  Index image = 0;  ///< In the gallery.
  float distance = 0;
  bool right = false;
};

struct Ranking {
  Index query = 0;
  Index first_match = 0;  ///< The rank of the first true match, from 1; 0 if there is none.
  double average_precision = 0;
  std::vector<RankedImage> top;
};

/// The queries of one camera, against the true matches in another and the wrong ones in all.
struct CameraPair {
  Index query = 0, image = 0;  ///< A query and a gallery image from these cameras, to name them by.
  Index queries = 0;
  double rank1 = 0, map = 0;
};

/// Fractions. Those of ranking are over the queries that have a true match.
struct Scores {
  Index queries = 0;
  Index unmatched = 0;      ///< Queries left out because the gallery has no true match for them.
  std::vector<double> cmc;  ///< At ranks 1 to 100, or to the gallery's size.
  double map = 0;
  double map_trapezoid = 0;  ///< As Market-1501's own kit computes it.
  double minp = 0;

  std::optional<Verification> verification;  ///< Empty if there is no impostor pair.
  /// Set if there are impostor probes, which are the queries without a true match. One is accepted if any image is
  /// within the threshold; any other query, if a true match is at rank 1 and within it.
  std::optional<Tradeoff> open_set;

  std::vector<Ranking> rankings;         ///< Only on request,
  std::vector<CameraPair> camera_pairs;  ///< as are these.

  double rank(Index k) const { return cmc[std::min(k, std::ssize(cmc)) - 1]; }
};

/// Ranks by Market-1501's rules: junk, and images with both the query's identity and its camera, are dropped, and ties
/// keep the gallery's order. Where there are no cameras, give each image its own. Throws Error if no query has a match.
/// It reads the distances once, or twice if there are many and they crowd at a threshold that is asked for.
Scores evaluate(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery,
                const ScoreOptions& options = {});

/// Scores persons instead of images, by the mean distance over their cross-camera pairs. In the rankings, a person's
/// first image stands for them. There are no camera pairs.
Scores evaluate_multi_shot(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery,
                           const ScoreOptions& options = {});

}  // namespace gaussid
