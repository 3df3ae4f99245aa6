// What a recipe leaves open, and which combinations make sense.

#include <fmt/core.h>

#include "gaussid/model.h"

namespace gaussid {
namespace {

bool describes_by(const FeatureKind& kind, Descriptor descriptor) {
  return kind.descriptor && kind.descriptor->descriptor == descriptor;
}

Distance own_distance(const Model& model) {
  switch (model.method) {
    case Method::xqda:
      return Distance::squared;
    case Method::two_d_pca:
      return model.hubness.strength > 0 ? Distance::euclidean : Distance::columns;
    case Method::fisher:
      return model.fisher.textbook ? Distance::euclidean : Distance::cosine;
    case Method::ica:
      return Distance::cosine;
    case Method::prototypes:
      return Distance::manhattan;
    case Method::pca:
      return Distance::euclidean;
    case Method::none:
      break;
  }
  if (describes_by(model.input, Descriptor::vessels)) return Distance::minutiae;
  if (model.hubness.strength > 0) return Distance::euclidean;
  if (describes_by(model.input, Descriptor::gabor)) return Distance::graph;
  const bool histograms = describes_by(model.input, Descriptor::lbp) && model.normalizer.norm != Norm::e_l2;
  return histograms ? Distance::chi_square : Distance::euclidean;
}

/// Empty if the settings go together.
const char* conflict_in(const Model& model) {
  const bool plain = model.method == Method::none, minutiae = describes_by(model.input, Descriptor::vessels);
  if (minutiae && (!plain || model.normalizer.norm != Norm::none || model.distance != Distance::minutiae)) {
    return "vessels are lists of minutiae, not vectors: they take only method none, norm none and their own distance";
  }
  if (model.distance == Distance::minutiae && !minutiae) return "distance minutiae needs descriptor vessels";
  if (model.method == Method::two_d_pca && !describes_by(model.input, Descriptor::pixels)) {
    return "method 2dpca works on the lines of an image, so it needs descriptor pixels; use pca for other descriptors";
  }
  if (model.distance == Distance::columns && model.method != Method::two_d_pca)
    return "distance columns needs method 2dpca";
  if (model.distance == Distance::graph && !(plain && describes_by(model.input, Descriptor::gabor))) {
    return "distance graph compares jets, so it needs descriptor gabor and method none";
  }
  if (model.distance == Distance::chi_square && (!plain || model.normalizer.needs_training())) {
    return "distance chi-square compares histograms, so it needs method none and norm none or l2";
  }
  if (model.method == Method::prototypes && model.distance != Distance::manhattan) {
    return "prototypes are learned under distance manhattan, and take no other";
  }
  if (model.hubness.strength > 0 && !ranks_as_euclidean(model.distance)) return "hubness needs a Euclidean distance";
  return nullptr;
}

}  // namespace

Recipe preset_recipe(Preset preset) {
  if (preset == Preset::faces) {
    return {.descriptor =
                DescriptorOptions{.descriptor = Descriptor::gabor, .height = 96, .width = 80, .gabor = {.roots = true}},
            .method = Method::fisher};
  }
  return {.descriptor = DescriptorOptions{.descriptor = Descriptor::hgd, .mirror = true},
          .norm = Norm::i_l2,
          .xqda = {.ridge = 4e-4, .min_ratio = 2},
          .per_strip = true,
          .hubness = 1};
}

void validate(const Recipe& recipe) {
  if (recipe.descriptor) validate(*recipe.descriptor);
  validate(recipe.xqda);
  validate(recipe.components);
  validate(recipe.fisher);
  validate(Prototypes{recipe.prototypes});
  if (!(recipe.hubness >= 0 && recipe.hubness <= 10)) throw OptionError("hubness must be from 0 to 10");
  if (recipe.method == Method::xqda && recipe.components.share) {
    throw OptionError("xqda has no share of variance; give components as a count, or use --min-ratio");
  }
}

void validate(const Model& model) {
  validate(model.normalizer.norm, model.input.blocks);
  if (const char* conflict = conflict_in(model)) throw OptionError(conflict);
}

Norm norm_of(const Recipe& recipe, const FeatureKind& kind) {
  const bool gaussian = kind.descriptor && !is_face_descriptor(kind.descriptor->descriptor);
  return recipe.norm.value_or(gaussian || recipe.method == Method::xqda ? Norm::e_l2 : Norm::none);
}

Model untrained_model(const Recipe& recipe, const FeatureKind& kind) {
  validate(recipe);
  Model model{.input = kind,
              .normalizer = {.norm = norm_of(recipe, kind), .blocks = kind.blocks, .per_strip = recipe.per_strip},
              .method = recipe.method,
              .xqda = recipe.xqda,
              .hubness = {recipe.hubness},
              .components = recipe.components,
              .fisher = recipe.fisher,
              .prototypes = {recipe.prototypes},
              .seed = recipe.seed};
  if (recipe.components.count) model.xqda.components = recipe.components.count;
  model.distance = recipe.distance.value_or(own_distance(model));
  validate(model);
  return model;
}

Recipe recipe_of(const Model& model) {
  return {model.input.descriptor,
          model.normalizer.norm,
          model.method,
          model.xqda,
          model.distance,
          model.normalizer.per_strip,
          model.hubness.strength,
          model.components,
          model.fisher,
          model.prototypes.per_identity,
          model.seed};
}

}  // namespace gaussid
