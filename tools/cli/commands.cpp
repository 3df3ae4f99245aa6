#include "tools/cli/commands.h"

#include <fmt/core.h>

#include "host/core/stopwatch.h"
#include "host/io/kinds.h"
#include "host/report/report.h"

namespace gaussid::cli {
namespace {

Format format_of(const Arguments& arguments) { return arguments.json ? Format::json : Format::text; }

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write to the standard output");
}

/// What was typed, laid over the preset or else over `stored`, the descriptor of a model or of stored features.
Recipe recipe_of(const Arguments& arguments, const std::optional<DescriptorOptions>& stored = std::nullopt) {
  Recipe recipe = arguments.preset ? preset_recipe(*arguments.preset) : Recipe{};
  if (!recipe.descriptor && !arguments.descriptor_changes.empty())
    recipe.descriptor = stored.value_or(DescriptorOptions{});
  for (const auto& change : arguments.descriptor_changes) change(*recipe.descriptor);
  for (const auto& change : arguments.recipe_changes) change(recipe);
  validate(recipe);
  return recipe;
}

SplitDataset open_inputs(const Arguments& arguments) {
  if (arguments.splits.empty()) return {open_dataset(arguments.inputs, arguments.dataset), {}};
  const SplitOptions& split = arguments.split;
  if (split.trials || split.train_fraction || split.train_per_identity || !split.query_camera.empty()) {
    throw OptionError("--splits fixes the splits, so the options that make splits do not apply");
  }
  return open_with_splits(arguments.inputs, arguments.splits, arguments.dataset);
}

SplitDataset open_split_inputs(const Arguments& arguments) {
  SplitDataset data = open_inputs(arguments);
  if (arguments.splits.empty()) data.protocol = make_protocol(data.dataset, arguments.split);
  if (!arguments.save_splits.empty()) save_splits(data.dataset, data.protocol, arguments.save_splits);
  return data;
}

/// Throws Error if what was typed contradicts the model. Only the distance may be changed after training.
Model load_model_for(const Arguments& arguments) {
  Model model = load_model(arguments.model);
  Recipe asked{recipe_of(arguments, model.input.descriptor).descriptor,
               model.normalizer.norm,
               model.method,
               model.xqda,
               model.distance,
               model.normalizer.per_strip,
               model.hubness.strength};
  for (const auto& change : arguments.recipe_changes) change(asked);
  if (asked.descriptor)
    require_same_kind(model.input, arguments.model, FeatureKind::of(*asked.descriptor), "the command");
  if (asked.norm != model.normalizer.norm || asked.method != model.method || asked.xqda != model.xqda ||
      asked.per_strip != model.normalizer.per_strip || asked.hubness != model.hubness.strength) {
    throw Error(arguments.model +
                " was trained with other model options; "
                "leave those options out, or train again");
  }
  model.distance = *asked.distance;
  return model;
}

}  // namespace

int run_command(const Arguments& arguments) {
  const Stopwatch watch;
  const auto [dataset, protocol] = open_split_inputs(arguments);
  const Evaluation result =
      run(dataset, protocol, recipe_of(arguments, dataset.kind.descriptor), arguments.match, arguments.job);
  print(report(result, watch.seconds(), format_of(arguments)));
  return kDone;
}

int extract_command(const Arguments& arguments) {
  const Stopwatch watch;
  const std::optional<Model> model = arguments.model.empty() ? std::nullopt : std::optional(load_model_for(arguments));
  const Dataset dataset = open_inputs(arguments).dataset;
  const ExtractOptions options{model ? std::nullopt : recipe_of(arguments, dataset.kind.descriptor).descriptor,
                               model ? &*model : nullptr, arguments.shard};
  const Extraction result = extract(dataset, arguments.output, options, arguments.job.compute);
  print(report(result, arguments.output, watch.seconds(), format_of(arguments)));
  return result.record.skipped > 0 && !arguments.job.skip_unreadable ? kDoneButForUnreadable : kDone;
}

int train_command(const Arguments& arguments) {
  const Stopwatch watch;
  check_model_destination(arguments.output);
  auto [dataset, protocol] = open_inputs(arguments);
  if (arguments.splits.empty()) protocol = training_protocol(dataset, arguments.split);
  if (arguments.split_number < 1 || arguments.split_number > std::ssize(protocol.splits)) {
    throw Error(
        fmt::format("--split {}: the splits are numbered 1 to {}", arguments.split_number, protocol.splits.size()));
  }
  Training result = train(dataset, protocol.splits[arguments.split_number - 1].train,
                          recipe_of(arguments, dataset.kind.descriptor), arguments.job);
  if (!protocol.description.empty()) {
    result.record.notes.push_back(
        fmt::format("only the training part of split {} was used ({})", arguments.split_number, protocol.description));
  }
  save_model(result.model, arguments.output);
  print(report(result, arguments.output, watch.seconds(), format_of(arguments)));
  return kDone;
}

int evaluate_command(const Arguments& arguments) {
  const Stopwatch watch;
  const Dataset queries = open_dataset({arguments.inputs.front()}, {.labels = arguments.query_labels});
  const Dataset gallery =
      open_dataset({arguments.inputs.begin() + 1, arguments.inputs.end()}, {.labels = arguments.gallery_labels});
  Recipe asked{.method = Method::none};
  for (const auto& change : arguments.recipe_changes) change(asked);
  if (arguments.model.empty() &&
      (asked.method != Method::none || asked.xqda != XqdaOptions{} || asked.hubness > 0 || arguments.preset)) {
    throw OptionError(
        "a method, hubness or a preset needs training: use gaussid train, and pass its model with --model");
  }
  const Model model =
      arguments.model.empty()
          ? plain_model(queries, gallery, recipe_of(arguments, (queries.features ? queries : gallery).kind.descriptor))
          : load_model_for(arguments);
  const Evaluation result = evaluate(queries, gallery, model, arguments.match, arguments.job);
  print(report(result, watch.seconds(), format_of(arguments)));
  return kDone;
}

int study_command(const Arguments& arguments) {
  const auto [dataset, protocol] = open_split_inputs(arguments);
  print(report(study(dataset, protocol, recipe_of(arguments), arguments.match, arguments.job), format_of(arguments)));
  return kDone;
}

int check_command(const Arguments& arguments) {
  const std::vector<Check> checks = check_devices(arguments.job.compute);
  print(report(checks, format_of(arguments)));
  if (const GpuSurvey survey = survey_gpus(); survey.gpus.empty()) {
    arguments.job.compute.monitor.notice("CUDA was not checked: " + survey.why_none);
  }
  if (std::all_of(checks.begin(), checks.end(), [](const Check& check) { return check.passed(); })) return kDone;
  throw Error("a device differs from the reference; use one that passed");
}

int bench_command(const Arguments& arguments) {
  BenchmarkOptions options = arguments.benchmark;
  options.descriptor = recipe_of(arguments).descriptor.value_or(DescriptorOptions{});
  const std::optional<Dataset> dataset =
      arguments.inputs.empty() ? std::nullopt : std::optional(open_dataset(arguments.inputs));
  print(report(benchmark(dataset ? &*dataset : nullptr, options, arguments.job.compute), format_of(arguments)));
  return kDone;
}

int info_command(const Arguments& arguments) {
  const Format format = format_of(arguments);
  if (arguments.inputs.empty()) {
    print(describe_build(describe_hardware(), format));
  } else if (is_model_file(arguments.inputs.front()) || arguments.inputs.front().extension() == ".safetensors") {
    print(describe(load_model(arguments.inputs.front()), format));
  } else {
    Arguments lenient = arguments;
    lenient.dataset.partial_shards = true;
    auto [dataset, protocol] = open_inputs(lenient);
    if (!protocol.splits.empty()) adopt(dataset, protocol);
    print(describe(dataset, format));
  }
  return kDone;
}

int synthesize_command(const Arguments& arguments) {
  write_synthetic_dataset(arguments.output, arguments.identities, arguments.shots);
  print(describe(open_dataset({arguments.output}), format_of(arguments)));
  return kDone;
}

}  // namespace gaussid::cli
