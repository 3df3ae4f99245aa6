#pragma once

// The tables of results, which the terminal and the page both show.

#include "gaussid/diagnostics.h"
#include "gaussid/pipeline.h"
#include "host/report/table.h"

namespace gaussid {

struct ScoreTable {
  std::string title;
  std::vector<TextRow> rows;  ///< The first has the headings.
  std::size_t text_columns = 1;
};

/// With two decimals, or "-" for NaN.
std::string percent(double fraction);

/// With the digits that tell it from the next float, so that it can be typed as --threshold.
std::string distance_text(double distance);

TextRow with_headings(TextRow row);
TextRow with_means(TextRow row, std::span<const Scores> splits);

/// What was scored, and how.
Json facts_of(std::span<const Evaluation> results);

/// With each note once.
JobRecord joint_record(std::span<const Evaluation> results);

/// Ranking, verification and open-set identification, with the results side by side.
std::vector<ScoreTable> tables_of(std::span<const Evaluation> results);

/// Each begins with the headings.
std::vector<TextRow> limit_rows(const Benchmark& benchmark);
std::vector<TextRow> rate_rows(const Benchmark& benchmark);

}  // namespace gaussid
