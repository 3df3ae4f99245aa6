#pragma once

// What the reader and the writer of score folders agree on.

#include <fmt/core.h>

#include "gaussid/matchers.h"
#include "host/io/folder_draft.h"

namespace gaussid::score_format {

inline constexpr std::string_view kName = "gaussid score folder";
inline constexpr int kVersion = 1;

inline constexpr const char* kDistances = "distances.npy";
inline constexpr const char* kQueries = "query.csv";
inline constexpr const char* kGallery = "gallery.csv";
inline constexpr const char* kMeta = "meta.json";

/// Within the folder. A single split lies in the folder itself.
inline fs::path split_folder(Index split, Index splits) {
  return splits == 1 ? ""
                     : fmt::format("split-{:0{}}", split + 1, std::max<std::size_t>(2, std::to_string(splits).size()));
}

/// Covers the distances, by a checksum of each row, and the paths; but not the labels, which users may correct.
inline std::string checksum_text(std::span<const std::uint64_t> rows, const ScoreMatrix& matrix) {
  std::uint64_t sum = checksum(rows.data(), rows.size_bytes());
  for (const std::vector<Sample>* side : {&matrix.queries, &matrix.gallery}) {
    for (const Sample& sample : *side) sum = checksum(sample.path, sum);
  }
  return fmt::format("{:016x}", sum);
}

/// Whether gaussid wrote the folder's meta.json, for scores.
inline bool has_own_meta(const fs::path& folder) {
  const std::string file = kScoreDraft.current_file(folder, kMeta);
  return fs::is_regular_file(file) && read_start(file, 256).find(kName) != std::string::npos;
}

/// One that gaussid saved, or one made elsewhere with a single split.
inline bool is_score_folder(const fs::path& folder) {
  return has_own_meta(folder) ||
         (fs::exists(folder / kDistances) && fs::exists(folder / kQueries) && fs::exists(folder / kGallery));
}

}  // namespace gaussid::score_format
