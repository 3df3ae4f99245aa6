#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

struct BenchOptions {
  BenchmarkOptions benchmark;
  std::string report;
};

Outcome bench_command(const Arguments& arguments, const BenchOptions& own) {
  if (!own.report.empty()) check_report_destination(own.report);
  BenchmarkOptions options = own.benchmark;
  options.precision = arguments.typed_precision;
  options.descriptor = recipe_of(arguments).descriptor.value_or(DescriptorOptions{});
  const std::optional<Dataset> dataset =
      arguments.inputs.empty() ? std::nullopt : std::optional(open_dataset(arguments.inputs));
  const Benchmark result = benchmark(dataset ? &*dataset : nullptr, options, arguments.job.compute);
  return with_saved_files({report(result, arguments.format)}, [&] {
    if (!own.report.empty()) save_report(result, own.report);
  });
}

}  // namespace

void add_bench(Program& program) {
  auto [options, own] =
      program.add(bench_command, "bench", "Measure throughput per stage and device", "images/ --json");
  options.inputs("INPUT", "Default: generated images", 0, kAny)
      .value("--seconds", "S", own.benchmark.seconds, "For each figure. Default: 0.25")
      .value("--report", "FILE.html", own.report, "Write a self-contained page with the figures")
      .descriptor()
      .running();
}

}  // namespace gaussid::cli
