#pragma once

// Distances with their labels: score folders, and the fusion of several matchers.

#include "gaussid/pipeline.h"

namespace gaussid {

/// One split's distances, with a row for each query and a column for each gallery image. Lower is closer.
struct ScoreMatrix {
  std::shared_ptr<const FeatureRows> distances;
  std::vector<Sample> queries, gallery;
  /// Whether a path and box that both sides have is one and the same image, which is no match for itself.
  bool shared_images = true;
};

struct Matcher {
  std::string name;
  std::vector<ScoreMatrix> splits;

  // How the scores came about, as far as that is known.
  std::string protocol;
  std::string settings = "{}";  ///< A JSON object.
  bool multi_shot = false;
  std::vector<std::string> notes;
  Index skipped = 0;
};

/// Opens a score folder, or a folder that has one for each split. Rows are read when they are needed.
Matcher open_scores(const std::filesystem::path& folder);

/// The folder must be new, empty, or hold scores that gaussid saved. A failure leaves those whole.
void save_scores(const Matcher& matcher, const std::filesystem::path& folder);

/// Throws OptionError for re-ranking and multi-query, which need vectors.
Evaluation evaluate(const Matcher& matcher, const MatchOptions& match = {});

enum class RankRule { borda, modified_borda, highest_rank, modified_highest_rank };
constexpr std::array<std::string_view, 4> names_of(RankRule) {
  return {"borda", "modified-borda", "highest-rank", "modified-highest-rank"};
}

/// Its matrices have a row for each probe that all matchers have, and a column for each such identity, in natural
/// order. An identity's distance is the least over those of its images that ranking keeps. Rows are made on demand.
struct Fusion {
  std::vector<Matcher> matchers;  ///< Each by itself, on those probes and identities.
  Matcher fused;                  ///< Its notes name what was left out.
};

/// Identities at equal distances share the best of their ranks.
Fusion fuse_ranks(std::span<const Matcher> matchers, RankRule rule = RankRule::borda);

/// Scales each matcher's distances in a split to [0, 1], and takes their weighted mean. Default: equal weights.
Fusion fuse_scores(std::span<const Matcher> matchers, std::vector<double> weights = {});

/// Throws OptionError unless there are at least two matchers, and no weights or a valid one for each.
void validate_fusion(Index matchers, std::span<const double> weights);

}  // namespace gaussid
