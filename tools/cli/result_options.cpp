#include "tools/cli/result_options.h"

#include <charconv>

#include "gaussid/error.h"

namespace gaussid::cli {

std::vector<double> number_list(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& word : comma_list(text)) {
    const char* const end = word.data() + word.size();
    const auto [rest, failure] = std::from_chars(word.data(), end, numbers.emplace_back());
    if (failure != std::errc() || rest != end) throw OptionError("'" + word + "' is not a number");
  }
  return numbers;
}

void ReportOptions::check() const {
  if (page.worst_first && file.empty()) throw OptionError("--worst-first goes with --report");
  if (!file.empty()) check_report_destination(file);
  if (!curves.empty()) check_curves_destination(curves);
}

MatchOptions ReportOptions::prepare(MatchOptions match) const {
  constexpr int kMatchesShown = 10;
  check();
  if (!file.empty()) match.scoring = {match.scoring.fars, match.scoring.threshold, kMatchesShown, true};
  return match;
}

Outcome ReportOptions::finish(std::span<const Evaluation> results, std::string output) const {
  return with_saved_files({std::move(output)}, [&] {
    if (!curves.empty()) save_curves(results, curves);
    if (!file.empty()) save_report(results, file, page);
  });
}

Outcome with_saved_files(Outcome outcome, const std::function<void()>& save) {
  try {
    save();
    return outcome;
  } catch (const std::runtime_error& failure) {
    return {std::move(outcome.output), kFailed, failure.what()};
  }
}

Options& add_page_options(Options& options, ReportOptions& report) {
  return options.group("Output")
      .value("--report", "FILE.html", report.file, "Write a self-contained page with the results and the matches")
      .flag("--worst-first", "The page opens with the worst queries",
            [&report](bool on) { report.page.worst_first = on; });
}

Options& add_save_scores(Options& options, MatchOptions& match) {
  return options.group("Output").on<std::string>("--save-scores", "DIR",
                                                 "Write the distances, in a score folder for each split",
                                                 [&match](const std::string& folder) { match.save_scores = folder; });
}

Options& add_result_options(Options& options, ScoreOptions& scoring, ReportOptions& report) {
  options.group("Verification")
      .on<double>("--threshold", "D", "Also give the rates when distances up to D are accepted",
                  [&scoring](double threshold) {
                    scoring.threshold = threshold;
                    validate(scoring);
                  })
      .on<std::string>("--far", "F,...", "Give the GAR and the threshold at these FARs. Default: 0.1,0.01,0.001",
                       [&scoring](const std::string& text) {
                         scoring.fars = number_list(text);
                         validate(scoring);
                       });
  return add_page_options(options, report)
      .value("--curves", "DIR", report.curves, "Write the CMC and the ROC as SVG figures and as CSV");
}

}  // namespace gaussid::cli
