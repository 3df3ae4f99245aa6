#pragma once

// The options of the commands that report accuracy.

#include "gaussid/report.h"
#include "tools/cli/options.h"

namespace gaussid::cli {

/// Throws OptionError unless the text is numbers between commas.
std::vector<double> number_list(const std::string& text);

struct ReportOptions {
  std::string file, curves;
  PageOptions page;

  /// Checks the destinations before the work begins.
  void check() const;

  /// The same, and asks for what the page shows.
  MatchOptions prepare(MatchOptions match) const;

  /// Writes what was asked for. If that fails, `output` is still printed.
  Outcome finish(std::span<const Evaluation> results, std::string output) const;
};

/// Calls `save`, and turns its failure into one that follows the output.
Outcome with_saved_files(Outcome outcome, const std::function<void()>& save);

/// --report and --worst-first.
Options& add_page_options(Options& options, ReportOptions& report);

/// --threshold, --far, --curves and those of the page.
Options& add_result_options(Options& options, ScoreOptions& scoring, ReportOptions& report);

Options& add_save_scores(Options& options, MatchOptions& match);

}  // namespace gaussid::cli
