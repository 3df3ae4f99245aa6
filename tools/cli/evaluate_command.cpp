#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

struct EvaluateOptions {
  std::string query_labels, gallery_labels;
};

Outcome evaluate_command(const Arguments& arguments, const EvaluateOptions& own) {
  const Stopwatch watch;
  const Dataset queries = open_dataset({arguments.inputs.front()}, {.labels = own.query_labels});
  const Dataset gallery =
      open_dataset({arguments.inputs.begin() + 1, arguments.inputs.end()}, {.labels = own.gallery_labels});
  const Model model =
      arguments.model.empty() ? plain_model_for(arguments, queries, gallery) : load_model_for(arguments);
  const Evaluation result = evaluate(queries, gallery, model, arguments.match, arguments.job);
  return {report(result, watch.seconds(), arguments.format)};
}

}  // namespace

void add_evaluate(Program& program) {
  Arguments& a = program.arguments;
  auto [options, own] = program.add(evaluate_command, "evaluate", "Score queries against a gallery",
                                    "query/ bounding_box_test/ --model model.safetensors");
  options.inputs("QUERY_GALLERY", "The queries, then the gallery, which may be several inputs", 2, kAny)
      .value("--model", "FILE", a.model, "Default: none, and plain distance")
      .value("--query-labels", "CSV", own.query_labels, "The labels of the queries' .npy or .mat file")
      .value("--gallery-labels", "CSV", own.gallery_labels, "The same for the gallery")
      .descriptor()
      .recipe()
      .matching()
      .flag("--multi-query", "A query is the mean of the queries of its identity and camera",
            [&a](bool on) { a.match.multi_query = on; });
  add_verification_options(options, a.match.scoring).running();
}

}  // namespace gaussid::cli
