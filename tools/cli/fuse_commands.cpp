#include "gaussid/matchers.h"
#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

struct FuseOptions {
  std::optional<RankRule> rule;  ///< Empty to fuse scores.
  std::vector<double> weights;
  ReportOptions report;
};

/// Whether `inner` is that score folder, or one of its splits.
bool is_or_holds(const std::filesystem::path& folder, const std::filesystem::path& inner) {
  std::error_code missing;
  return equivalent(folder, inner, missing) ||
         (inner.string().find("split-") != std::string::npos && equivalent(folder, inner / "..", missing));
}

Outcome fuse_command(const Arguments& arguments, const FuseOptions& own) {
  const Stopwatch watch;
  validate_fusion(std::ssize(arguments.inputs), own.weights);
  MatchOptions for_fusion = own.report.prepare(arguments.match);
  for_fusion.save_scores = arguments.output;
  std::vector<Matcher> matchers;
  for (const std::filesystem::path& folder : arguments.inputs) {
    if (is_or_holds(folder, arguments.output) || is_or_holds(arguments.output, folder)) {
      throw Error(arguments.output +
                  ": it has scores of one of the matchers, and is left alone; name another folder for the fusion");
    }
    matchers.push_back(open_scores(folder));
  }
  const Fusion fusion = own.rule ? fuse_ranks(matchers, *own.rule) : fuse_scores(matchers, own.weights);
  std::vector<Evaluation> results;
  for (const Matcher& matcher : fusion.matchers) results.push_back(evaluate(matcher, arguments.match));
  results.push_back(evaluate(fusion.fused, for_fusion));
  return own.report.finish(results, report(results, true, watch.seconds(), arguments.format));
}

std::pair<Options, FuseOptions&> add_level(Program& program, const char* name, const char* summary,
                                           const char* example) {
  auto added = program.add(fuse_command, name, summary, example);
  added.first.inputs("SCORES", "Two or more score folders, as --save-scores writes them", 1, kAny)
      .output("The score folder to write");
  add_result_options(added.first, program.arguments.match.scoring, added.second.report).running().group("Options");
  return added;
}

}  // namespace

void add_fuse(Program& program) {
  auto [ranks, by_rank] = add_level(program, "fuse ranks", "Combine the ranks that matchers give each identity",
                                    "visible-scores thermal-scores -o fused --rule modified-borda");
  by_rank.rule = RankRule::borda;
  ranks.choice<RankRule>("--rule", "Default: borda", [&rule = by_rank.rule](RankRule given) { rule = given; });
  auto [scores, by_score] = add_level(program, "fuse scores", "Sum the matchers' distances, each scaled to [0, 1]",
                                      "visible-scores thermal-scores -o fused --weights 0.7,0.3");
  scores.on<std::string>("--weights", "W,W", "One for each matcher. Default: equal",
                         [&weights = by_score.weights](const std::string& text) { weights = number_list(text); });
}

}  // namespace gaussid::cli
