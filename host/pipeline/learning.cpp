#include "host/pipeline/learning.h"

#include <fmt/core.h>

#include "host/core/stopwatch.h"
#include "host/evaluate/labels.h"
#include "host/io/kinds.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

/// In order of first appearance, as fit_prototypes has them.
std::vector<std::string> prototype_names(std::span<const Member> members) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Member& member : members) {
    if (seen.insert(member.identity).second) names.push_back(member.identity);
  }
  return names;
}

}  // namespace

Model learn(Gatherer& gatherer, const Dataset& dataset, const FeatureKind& kind, std::vector<Member>& members,
            const Recipe& recipe) {
  if (!needs_training(untrained_model(recipe, kind))) members.clear();
  const bool supervised = needs_identities(recipe.method), by_cameras = recipe.method == Method::xqda;
  const auto unlabeled = [&](const Member& member) { return supervised && member.identity.empty(); };
  if (const auto stranger = std::find_if(members.begin(), members.end(), unlabeled); stranger != members.end()) {
    throw Error(dataset.samples[stranger->sample].path + " has no identity to train with" + kHowToLabel);
  }
  std::erase_if(members, [](const Member& member) { return is_junk(member.identity); });
  LabelCoder coder({members});
  // Before the slow part.
  if (by_cameras) check_xqda_labels(coder.encode(members));
  if (recipe.method == Method::fisher) check_fisher_labels(coder.encode(members));
  if (by_cameras && !coder.has_cameras())
    gatherer.note("the training images have no cameras, or only one: each image is its own camera");

  const auto features = gatherer.features(dataset, kind, members);
  const Timed timed(gatherer.seconds("train"));
  Model model = train(*features, kind, coder.encode(members), recipe, gatherer.compute());
  if (recipe.method == Method::prototypes) model.prototypes.identities = prototype_names(members);
  return model;
}

Model settings_of(const Model& model) { return untrained_model(recipe_of(model), model.input); }

Training train(const Dataset& dataset, std::vector<Member> members, const Recipe& recipe, const JobOptions& job) {
  Training result;
  Gatherer gatherer(job, result.record);
  gatherer.admit(dataset);
  result.model = learn(gatherer, dataset, kind_of(dataset, recipe.descriptor), members, recipe);
  std::set<std::string_view> identities;
  for (const Member& member : members) identities.insert(member.identity);
  result.images = std::ssize(members);
  result.identities = std::ssize(identities) - static_cast<Index>(identities.count(""));
  return result;
}

Model plain_model(const Dataset& queries, const Dataset& gallery, const Recipe& recipe) {
  if (queries.features && gallery.features) require_same_kind(queries.kind, queries.name, gallery.kind, gallery.name);
  const Dataset& stored = queries.features ? queries : gallery;  // The gallery gives the size, as in training.
  const FeatureKind kind = kind_of(stored, recipe.descriptor);
  if (!kind.descriptor && (queries.images || gallery.images)) {
    throw Error(stored.name + " cannot be compared with images without the model that made it; pass --model");
  }
  if (kind.needs_model && !recipe.distance) {
    throw Error(stored.name + " holds vectors that only their model's own distance ranks rightly; pass --model");
  }
  Recipe plain = recipe;
  plain.method = Method::none;
  plain.norm = recipe.norm.value_or(Norm::none);
  plain.hubness = 0;
  if (Normalizer{*plain.norm}.needs_training()) {
    throw OptionError(
        fmt::format("norm {} is learned from training images: train a model and pass --model", name_of(*plain.norm)));
  }
  return untrained_model(plain, kind);
}

}  // namespace gaussid
