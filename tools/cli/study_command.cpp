#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

Outcome study_command(const Arguments& arguments) {
  if (arguments.preset == Preset::faces || is_face_descriptor(arguments.descriptor.value_or(Descriptor::gog))) {
    throw OptionError("the study compares the Gaussian descriptors, and takes no face descriptor");
  }
  const auto [dataset, protocol] = open_split_inputs(arguments);
  return {report(study(dataset, protocol, recipe_of(arguments), arguments.match, arguments.job), arguments.format)};
}

}  // namespace

void add_study(Program& program) {
  program.add(study_command, "study", "Rerun the paper's experiments, as tables", "VIPeR --splits splits.json")
      .inputs("DATASET", "A benchmark as distributed, or any labeled images", 1, kAny)
      .descriptor()
      .xqda()
      .dataset()
      .splitting()
      .matching()
      .running();
}

}  // namespace gaussid::cli
