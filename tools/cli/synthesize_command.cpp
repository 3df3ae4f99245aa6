#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

struct SynthesizeOptions {
  int identities = 100, shots = 1;
};

Outcome synthesize_command(const Arguments& arguments, const SynthesizeOptions& own) {
  write_synthetic_dataset(arguments.output, own.identities, own.shots);
  return {describe(open_dataset({arguments.output}), arguments.format)};
}

}  // namespace

void add_synthesize(Program& program) {
  auto [options, own] =
      program.add(synthesize_command, "synthesize", "Write a synthetic two-camera dataset to try things on",
                  "-o figures/ --identities 200");
  options.output("A new folder")
      .value("--identities", "N", own.identities, "Default: 100")
      .value("--shots", "N", own.shots, "Images of each identity in each camera. Default: 1");
}

}  // namespace gaussid::cli
