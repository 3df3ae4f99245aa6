#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

Outcome check_command(const Arguments& arguments) {
  const std::vector<Check> checks = check_devices(arguments.job.compute);
  if (const GpuSurvey survey = survey_gpus(); survey.gpus.empty()) {
    arguments.job.compute.monitor.notice("CUDA was not checked: " + survey.why_none);
  }
  const std::string table = report(checks, arguments.format);
  if (std::all_of(checks.begin(), checks.end(), [](const Check& check) { return check.passed(); })) return {table};
  return {table, kFailed, "a device differs from the reference; use one that passed"};
}

}  // namespace

void add_check(Program& program) {
  program.add(check_command, "check", "Compare every available device with the reference path", "--device cuda")
      .running();
}

}  // namespace gaussid::cli
