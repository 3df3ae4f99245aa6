#include "gaussid/pictures.h"
#include "host/report/pictures.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

Index write_pictures(const Arguments& arguments) {
  const std::optional<Dataset> images =
      arguments.inputs.empty() ? std::nullopt : std::optional(open_dataset(arguments.inputs));
  const std::optional<Model> model = arguments.model.empty() ? std::nullopt : std::optional(load_model_for(arguments));
  const std::optional<DescriptorOptions> descriptor = model ? model->input.descriptor : recipe_of(arguments).descriptor;
  if (images && descriptor && descriptor->descriptor == Descriptor::vessels) {
    return write_vessel_pictures(*descriptor, *images, arguments.output);
  }
  if (!model) throw OptionError("pictures needs --model, or images and --descriptor vessels");
  return write_model_pictures(*model, images ? &*images : nullptr, arguments.output, arguments.job.compute);
}

Outcome pictures_command(const Arguments& arguments) {
  return {report_pictures(write_pictures(arguments), arguments.output, arguments.format)};
}

}  // namespace

void add_pictures(Program& program) {
  program
      .add(pictures_command, "pictures", "Draw a model's mean, basis and reconstructions, or the stages of vessels",
           "faces/s1 --model eigenfaces.safetensors -o pictures/")
      .inputs("INPUT", "The images to reconstruct, or to find vessels in", 0, kAny)
      .output("A new folder")
      .value("--model", "FILE", program.arguments.model, "A projection of pixels")
      .descriptor()
      .running();
}

}  // namespace gaussid::cli
