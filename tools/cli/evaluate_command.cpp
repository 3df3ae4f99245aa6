#include "gaussid/matchers.h"
#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

struct EvaluateOptions {
  std::string query_labels, gallery_labels;
  bool scores = false;
  ReportOptions report;
};

Outcome evaluate_scores(const Arguments& arguments, const EvaluateOptions& own) {
  const Stopwatch watch;
  if (!arguments.model.empty() || arguments.preset || !arguments.descriptor_changes.empty() ||
      !arguments.recipe_changes.empty() || !own.query_labels.empty() || !own.gallery_labels.empty()) {
    throw OptionError(
        "--scores takes distances and labels as they are, so options for models, descriptors and labels do not apply");
  }
  if (!arguments.match.save_scores.empty())
    throw OptionError("--save-scores does not go with --scores, which are saved already");
  const MatchOptions match = own.report.prepare(arguments.match);
  std::vector<Evaluation> results;
  for (const std::filesystem::path& folder : arguments.inputs) results.push_back(evaluate(open_scores(folder), match));
  return own.report.finish(results, report(results, false, watch.seconds(), arguments.format));
}

Outcome evaluate_command(const Arguments& arguments, const EvaluateOptions& own) {
  if (own.scores) return evaluate_scores(arguments, own);
  if (arguments.inputs.size() < 2)
    throw OptionError("evaluate needs the queries and the gallery, or --scores and score folders");
  const Stopwatch watch;
  const MatchOptions match = own.report.prepare(arguments.match);
  const Dataset queries = open_dataset({arguments.inputs.front()}, {.labels = own.query_labels});
  const Dataset gallery =
      open_dataset({arguments.inputs.begin() + 1, arguments.inputs.end()}, {.labels = own.gallery_labels});
  const Model model =
      arguments.model.empty() ? plain_model_for(arguments, queries, gallery) : load_model_for(arguments);
  const Evaluation result = evaluate(queries, gallery, model, match, arguments.job);
  return own.report.finish({&result, 1}, report(result, watch.seconds(), arguments.format));
}

}  // namespace

void add_evaluate(Program& program) {
  Arguments& a = program.arguments;
  auto [options, own] = program.add(evaluate_command, "evaluate", "Score queries against a gallery",
                                    "query/ bounding_box_test/ --model model.safetensors");
  options.inputs("QUERY_GALLERY", "The queries, then the gallery, which may be several inputs", 1, kAny)
      .flag("--scores", "The inputs are score folders, to be scored side by side",
            [&scores = own.scores](bool on) { scores = on; })
      .value("--model", "FILE", a.model, "Default: none, and plain distance")
      .value("--query-labels", "CSV", own.query_labels, "The labels of the queries' .npy or .mat file")
      .value("--gallery-labels", "CSV", own.gallery_labels, "The same for the gallery")
      .descriptor()
      .recipe()
      .matching()
      .flag("--multi-query", "A query is the mean of the queries of its identity and camera",
            [&a](bool on) { a.match.multi_query = on; });
  add_result_options(options, a.match.scoring, own.report);
  add_save_scores(options, a.match).running();
}

}  // namespace gaussid::cli
