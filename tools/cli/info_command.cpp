#include "host/io/score_format.h"
#include "host/report/gallery_report.h"
#include "host/report/score_folder_report.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

Outcome info_command(const Arguments& arguments) {
  if (arguments.inputs.empty()) return {describe_build(describe_hardware(), arguments.format)};
  const std::filesystem::path& first = arguments.inputs.front();
  if (is_gallery_file(first))
    return {describe_gallery(first, gallery_model(first), list_gallery(first), arguments.format)};
  if (is_model_file(first) || first.extension() == ".safetensors")
    return {describe(load_model(first), arguments.format)};
  if (score_format::is_score_folder(first)) return {describe(open_scores(first), arguments.format)};
  Arguments lenient = arguments;
  lenient.dataset.partial_shards = true;
  auto [dataset, protocol] = open_inputs(lenient);
  if (dataset.images && dataset.size() == 1) dataset.image(0);  // Any unknown file would pass for an image.
  if (!protocol.splits.empty()) adopt(dataset, protocol);
  return {describe(dataset, arguments.format)};
}

}  // namespace

void add_info(Program& program) {
  program
      .add(info_command, "info", "Show the devices and the build, or what a dataset, model or gallery holds",
           "Market-1501/")
      .inputs("PATH", "A dataset, a feature or score folder, a model or a gallery", 0, kAny)
      .dataset();
}

}  // namespace gaussid::cli
