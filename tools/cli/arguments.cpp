#include "tools/cli/arguments.h"

#include "host/io/kinds.h"

namespace gaussid::cli {

Recipe recipe_of(const Arguments& arguments, const std::optional<DescriptorOptions>& stored) {
  Recipe recipe = arguments.preset ? preset_recipe(*arguments.preset) : Recipe{};
  if (!recipe.descriptor && !arguments.descriptor_changes.empty())
    recipe.descriptor = stored.value_or(DescriptorOptions{});
  for (const auto& change : arguments.descriptor_changes) change(*recipe.descriptor);
  for (const auto& change : arguments.recipe_changes) change(recipe);
  validate(recipe);
  return recipe;
}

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

Model plain_model_for(const Arguments& arguments, const Dataset& queries, const Dataset& gallery) {
  Recipe asked{.method = Method::none};
  for (const auto& change : arguments.recipe_changes) change(asked);
  if (asked.method != Method::none || asked.xqda != XqdaOptions{} || asked.hubness > 0 || arguments.preset) {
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
