#pragma once

// The options that several commands share, and what follows from them.

#include <functional>

#include "gaussid/pipeline.h"
#include "host/report/report.h"

namespace gaussid::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDoneButForUnreadable = 3 };

struct Outcome {
  std::string output;  ///< For the standard output.
  ExitStatus status = kDone;
  std::string failure;  ///< With kFailed: the message that follows the output.
};

struct Arguments {
  std::function<Outcome(const Arguments&)> command;
  std::vector<std::filesystem::path> inputs;
  std::string output, model, splits, save_splits;

  /// Only what was typed, so that it can be laid over a preset's, a model's or stored features' settings.
  std::optional<Descriptor> descriptor;
  std::vector<std::function<void(DescriptorOptions&)>> descriptor_changes;
  std::vector<std::function<void(Recipe&)>> recipe_changes;
  std::optional<Preset> preset;

  DatasetOptions dataset;
  SplitOptions split;
  MatchOptions match;
  JobOptions job;
  std::optional<Precision> typed_precision;
  std::optional<int> threads;
  Format format = Format::text;
};

/// What was typed, laid over the preset or else over `stored`, the descriptor of a model or of stored features.
Recipe recipe_of(const Arguments& arguments, const std::optional<DescriptorOptions>& stored = std::nullopt);

/// Throws Error if what was typed contradicts the model. Only the distance may be changed after training.
Model with_options(Model model, const std::string& name, const Arguments& arguments);
Model load_model_for(const Arguments& arguments);

/// The model that compares two inputs without training. Throws OptionError if what was typed needs training.
Model plain_model_for(const Arguments& arguments, const Dataset& queries, const Dataset& gallery);

/// The protocol is empty without --splits.
SplitDataset open_inputs(const Arguments& arguments);

SplitDataset open_split_inputs(const Arguments& arguments);

}  // namespace gaussid::cli
