#include <fmt/core.h>

#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

struct TrainOptions {
  int split_number = 1;
};

Outcome train_command(const Arguments& arguments, const TrainOptions& own) {
  const Stopwatch watch;
  check_model_destination(arguments.output);
  auto [dataset, protocol] = open_inputs(arguments);
  if (arguments.splits.empty()) protocol = training_protocol(dataset, arguments.split);
  if (own.split_number < 1 || own.split_number > std::ssize(protocol.splits)) {
    throw Error(fmt::format("--split {}: the splits are numbered 1 to {}", own.split_number, protocol.splits.size()));
  }
  Training result = train(dataset, protocol.splits[own.split_number - 1].train,
                          recipe_of(arguments, dataset.kind.descriptor), arguments.job);
  if (!protocol.description.empty()) {
    result.record.notes.push_back(
        fmt::format("only the training part of split {} was used ({})", own.split_number, protocol.description));
  }
  save_model(result.model, arguments.output);
  return {report(result, arguments.output, watch.seconds(), arguments.format)};
}

}  // namespace

void add_train(Program& program) {
  auto [options, own] = program.add(train_command, "train", "Learn the normalization and the metric",
                                    "bounding_box_train/ -o model.safetensors");
  options.inputs("INPUT", kInputs, 1, kAny)
      .output("The model file")
      .descriptor()
      .recipe()
      .dataset()
      .value("--split", "N", own.split_number,
             "Of a dataset with splits, the one whose training part is used. Default: 1")
      .first_images()
      .running();
}

}  // namespace gaussid::cli
