#pragma once

#include "gaussid/pipeline.h"

namespace gaussid {

struct StudyRow {
  std::vector<std::string> settings;  ///< One for each of the table's columns.
  Index length = 0;
  std::vector<Scores> splits;
};

struct StudyTable {
  std::string title;
  std::vector<std::string> columns;
  std::vector<StudyRow> rows;
};

struct StudyTime {
  std::string descriptor;
  double seconds_per_image = 0;
};

struct Study {
  std::string dataset, protocol, way;
  std::vector<StudyTable> tables;
  std::vector<StudyTime> times;
};

/// The experiments of Matsukawa, Okabe, Suzuki and Sato: embeddings under Euclidean distance and XQDA, RGB against
/// fused colors, scale normalization per level, the four normalizations, and running time. Each descriptor is
/// extracted once. The recipe gives the geometry and XQDA's options.
Study study(const Dataset& dataset, const Protocol& protocol, const Recipe& recipe = {}, const MatchOptions& match = {},
            const JobOptions& job = {});

}  // namespace gaussid
