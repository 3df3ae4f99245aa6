#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

Outcome bench_command(const Arguments& arguments, const BenchmarkOptions& own) {
  BenchmarkOptions options = own;
  options.precision = arguments.typed_precision;
  options.descriptor = recipe_of(arguments).descriptor.value_or(DescriptorOptions{});
  const std::optional<Dataset> dataset =
      arguments.inputs.empty() ? std::nullopt : std::optional(open_dataset(arguments.inputs));
  return {report(benchmark(dataset ? &*dataset : nullptr, options, arguments.job.compute), arguments.format)};
}

}  // namespace

void add_bench(Program& program) {
  auto [options, own] =
      program.add(bench_command, "bench", "Measure throughput per stage and device", "images/ --json");
  options.inputs("INPUT", "Default: generated images", 0, kAny)
      .value("--seconds", "S", own.seconds, "For each figure. Default: 0.25")
      .descriptor()
      .running();
}

}  // namespace gaussid::cli
