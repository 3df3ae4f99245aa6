#include "host/pipeline/learning.h"

#include <fmt/core.h>

#include "host/core/stopwatch.h"
#include "host/evaluate/labels.h"
#include "host/io/kinds.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {

Model learn(Gatherer& gatherer, const Dataset& dataset, const FeatureKind& kind, std::vector<Member>& members,
            const Recipe& recipe) {
  const Norm norm = norm_of(recipe, kind);
  validate(norm, kind.blocks);
  validate(recipe);
  const bool supervised = recipe.method == Method::xqda;
  if (!supervised && !Normalizer{norm}.needs_training() && recipe.hubness == 0) members.clear();
  const auto unlabeled = [&](const Member& member) { return supervised && member.identity.empty(); };
  if (const auto stranger = std::find_if(members.begin(), members.end(), unlabeled); stranger != members.end()) {
    throw Error(dataset.samples[stranger->sample].path +
                " has no identity to train with; use a folder per identity, "
                "names such as 0002_c1.jpg, or a CSV with the columns path, identity and camera");
  }
  std::erase_if(members, [](const Member& member) { return is_junk(member.identity); });
  LabelCoder coder({members});
  if (supervised) check_xqda_labels(coder.encode(members));  // Before the slow part.
  if (supervised && !coder.has_cameras())
    gatherer.note("the training images have no cameras, or only one: each image is its own camera");

  const auto features = gatherer.features(dataset, kind, members);
  const Timed timed(gatherer.seconds("train"));
  return train(*features, kind, coder.encode(members), recipe, gatherer.compute());
}

Model settings_of(const Model& model) {
  return {model.input,
          {model.normalizer.norm, {}, {}, {}, model.normalizer.per_strip},
          model.method,
          model.xqda,
          {},
          model.distance,
          {model.hubness.strength, {}}};
}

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
  const Dataset& stored = queries.features ? queries : gallery;
  const FeatureKind kind = kind_of(stored, recipe.descriptor);
  if (!kind.descriptor && (queries.images || gallery.images)) {
    throw Error(stored.name + " cannot be compared with images without the model that made it; pass --model");
  }
  const Normalizer normalizer{recipe.norm.value_or(Norm::none), kind.blocks, {}, {}, recipe.per_strip};
  if (normalizer.needs_training()) {
    throw OptionError(fmt::format("norm {} is learned from training images: train a model and pass --model",
                                  name_of(normalizer.norm)));
  }
  return {kind, normalizer, Method::none, {}, {}, recipe.distance.value_or(Distance::euclidean)};
}

}  // namespace gaussid
