#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

Outcome extract_command(const Arguments& arguments, const Shard& shard) {
  const Stopwatch watch;
  const std::optional<Model> model = arguments.model.empty() ? std::nullopt : std::optional(load_model_for(arguments));
  const Dataset dataset = open_inputs(arguments).dataset;
  const ExtractOptions options{model ? std::nullopt : recipe_of(arguments, dataset.kind.descriptor).descriptor,
                               model ? &*model : nullptr, shard};
  const Extraction result = extract(dataset, arguments.output, options, arguments.job.compute);
  return {report(result, arguments.output, watch.seconds(), arguments.format),
          result.record.skipped > 0 && !arguments.job.skip_unreadable ? kDoneButForUnreadable : kDone};
}

}  // namespace

void add_extract(Program& program) {
  Arguments& a = program.arguments;
  auto [options, own] =
      program.add(extract_command, "extract", "Write a feature folder; run it again to resume", "images/ -o features/");
  options.inputs("INPUT", kInputs, 1, kAny)
      .output("The feature folder")
      .value("--model", "FILE", a.model, "Write that model's compact vectors")
      .on<std::string>("--shard", "I/N", "Do only part I of N; count from 0 or from 1",
                       [&shard = own](const std::string& text) {
                         std::tie(shard.index, shard.count) = number_pair(text, '/', "I/N, such as 0/4");
                         validate(shard);
                       })
      .descriptor()
      .dataset()
      .running();
}

}  // namespace gaussid::cli
