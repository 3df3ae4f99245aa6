#pragma once

#include <functional>

#include "gaussid/diagnostics.h"
#include "gaussid/pipeline.h"

namespace gaussid::cli {

struct Arguments;
using Command = int (*)(const Arguments&);

struct Arguments {
  Command command = nullptr;
  std::vector<std::filesystem::path> inputs;
  std::string output, model, splits, save_splits, query_labels, gallery_labels;
  int split_number = 1;

  /// Only what was typed, so that it can be laid over a preset's, a model's or stored features' settings.
  std::vector<std::function<void(DescriptorOptions&)>> descriptor_changes;
  std::vector<std::function<void(Recipe&)>> recipe_changes;
  std::optional<Preset> preset;

  DatasetOptions dataset;
  SplitOptions split;
  MatchOptions match;
  JobOptions job;
  Shard shard;
  BenchmarkOptions benchmark;
  std::optional<int> threads;
  int identities = 100, shots = 1;
  bool json = false;
};

/// No command comes back if help or the version was asked for, and printed. Throws OptionError for wrong usage.
Arguments parse_arguments(int count, const char* const* words);

}  // namespace gaussid::cli
