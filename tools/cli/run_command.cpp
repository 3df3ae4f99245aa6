#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

Outcome run_command(const Arguments& arguments, const ReportOptions& own) {
  const Stopwatch watch;
  const MatchOptions match = own.prepare(arguments.match);
  const auto [dataset, protocol] = open_split_inputs(arguments);
  const Evaluation result = run(dataset, protocol, recipe_of(arguments, dataset.kind.descriptor), match, arguments.job);
  return own.finish({&result, 1}, report(result, watch.seconds(), arguments.format));
}

}  // namespace

void add_run(Program& program) {
  auto [options, own] = program.add(run_command, "run", "Extract, learn on the training part, and score the test part",
                                    "VIPeR --splits splits.json");
  options.inputs("DATASET", "A benchmark as distributed, or any labeled input", 1, kAny)
      .descriptor()
      .recipe()
      .dataset()
      .splitting()
      .matching();
  add_result_options(options, program.arguments.match.scoring, own);
  add_save_scores(options, program.arguments.match).running();
}

}  // namespace gaussid::cli
