#include "tools/cli/arguments.h"

#include "host/io/kinds.h"

namespace gaussid::cli {

namespace {

/// The options of another descriptor: what the two have in common carries over.
DescriptorOptions switched(DescriptorOptions options, Descriptor to) {
  if (is_face_descriptor(options.descriptor) != is_face_descriptor(to)) return {.descriptor = to, .crop = options.crop};
  options.descriptor = to;
  return options;
}

Recipe with_changes(Recipe recipe, const Arguments& arguments) {
  for (const auto& change : arguments.recipe_changes) change(recipe);
  return recipe;
}

}  // namespace

Recipe recipe_of(const Arguments& arguments, const std::optional<DescriptorOptions>& stored) {
  Recipe recipe = arguments.preset ? preset_recipe(*arguments.preset) : Recipe{};
  if (!recipe.descriptor && (arguments.descriptor || !arguments.descriptor_changes.empty())) {
    recipe.descriptor = stored.value_or(DescriptorOptions{});
  }
  if (arguments.descriptor) recipe.descriptor = switched(*recipe.descriptor, *arguments.descriptor);
  for (const auto& change : arguments.descriptor_changes) change(*recipe.descriptor);
  if (!arguments.preset) recipe.method = default_method(recipe.descriptor ? recipe.descriptor : stored);
  recipe.seed = arguments.split.seed;
  recipe = with_changes(recipe, arguments);
  validate(recipe);
  return recipe;
}

Model with_options(Model model, const std::string& name, const Arguments& arguments) {
  if (const auto descriptor = recipe_of(arguments, model.input.descriptor).descriptor) {
    require_descriptor(model.input, name, *descriptor);
  }
  Recipe asked = with_changes(gaussid::recipe_of(model), arguments);
  const Distance distance = *std::exchange(asked.distance, model.distance);
  if (asked.method != model.method || settings_text(untrained_model(asked, model.input)) != settings_text(model)) {
    throw Error(name + " was trained with other model options; leave those options out, or train again");
  }
  model.distance = distance;
  validate(model);
  return model;
}

Model load_model_for(const Arguments& arguments) {
  return with_options(load_model(arguments.model), arguments.model, arguments);
}

Model plain_model_for(const Arguments& arguments, const Dataset& queries, const Dataset& gallery) {
  const Recipe asked = with_changes({.method = Method::none}, arguments);
  if (asked.method != Method::none || asked.xqda != XqdaOptions{} || asked.components != Components{} ||
      asked.hubness > 0 || arguments.preset) {
    throw OptionError(
        "a method, hubness or a preset needs training: use gaussid train, and pass its model with --model");
  }
  return plain_model(queries, gallery, recipe_of(arguments, (queries.features ? queries : gallery).kind.descriptor));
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

}  // namespace gaussid::cli
