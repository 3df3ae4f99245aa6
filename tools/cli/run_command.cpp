#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

Outcome run_command(const Arguments& arguments) {
  const Stopwatch watch;
  const auto [dataset, protocol] = open_split_inputs(arguments);
  const Evaluation result =
      run(dataset, protocol, recipe_of(arguments, dataset.kind.descriptor), arguments.match, arguments.job);
  return {report(result, watch.seconds(), arguments.format)};
}

}  // namespace

void add_run(Program& program) {
  Options options = program.add(run_command, "run", "Extract, learn on the training part, and score the test part",
                                "VIPeR --splits splits.json");
  options.inputs("DATASET", "A benchmark as distributed, or any labeled input", 1, kAny)
      .descriptor()
      .recipe()
      .dataset()
      .splitting()
      .matching();
  add_verification_options(options, program.arguments.match.scoring).running();
}

}  // namespace gaussid::cli
