#include "gaussid/pipeline.h"

#include <fmt/core.h>

#include "host/core/vectors.h"
#include "host/evaluate/labels.h"
#include "host/pipeline/learning.h"
#include "host/pipeline/row_maker.h"
#include "host/pipeline/scoring.h"

namespace gaussid {
namespace {

void note_shared_identities(Gatherer& gatherer, const Dataset& dataset, const Split& split) {
  std::set<std::string_view> trained;
  for (const Member& member : split.train) {
    // A splits file's training identities may be numbered apart, and then tell nothing.
    if (dataset.layout == "splits file" || member.identity != dataset.samples[member.sample].identity) return;
    trained.insert(member.identity);
  }
  const auto known = [&](const Member& member) {
    return !is_junk(member.identity) && trained.contains(member.identity);
  };
  if (std::any_of(split.query.begin(), split.query.end(), known)) {
    const bool all = std::all_of(split.query.begin(), split.query.end(), known);
    gatherer.note(fmt::format("identities of the queries are also in the training part{}",
                              all ? ": this is closed-set identification" : ""));
  }
}

/// Prototypes are found by name, and a splits file may number its training identities apart. Images that both train
/// and enroll tell which are which; where numbers may differ, no other training identity can be found.
void name_as_in_gallery(const Dataset& dataset, Split& split) {
  std::map<Index, std::string> enrolled;
  for (const Member& member : split.gallery) enrolled[member.sample] = member.identity;
  std::map<std::string, std::string> names;
  bool apart = dataset.layout == "splits file";
  for (const Member& member : split.train) {
    if (enrolled.contains(member.sample)) names.emplace(member.identity, enrolled[member.sample]);
    apart = apart || member.identity != dataset.samples[member.sample].identity;
  }
  for (Member& member : split.train) {
    if (!apart || member.identity.empty() || is_junk(member.identity)) continue;
    member.identity = names.try_emplace(member.identity, "training " + member.identity).first->second;
  }
}

/// Extracts the used samples once. Returns a dataset of them, and renumbers the protocol's members to match.
Dataset extract_once(Gatherer& gatherer, const Dataset& dataset, const FeatureKind& kind, Protocol& protocol) {
  std::vector<std::vector<Member>*> parts;
  for (Split& split : protocol.splits)
    parts.insert(parts.end(), {&split.train, &split.query, &split.gallery, &split.query_pool});
  std::vector<bool> used(dataset.size());
  for (const std::vector<Member>* part : parts) {
    for (const Member& member : *part) used[member.sample] = used[member.sample] || !is_junk(member.identity);
  }
  std::vector<Member> members = members_of(dataset);
  std::erase_if(members, [&](const Member& member) { return !used[member.sample]; });
  Dataset stored{.name = dataset.name, .layout = dataset.layout, .multi_shot = dataset.multi_shot, .kind = kind};
  stored.features = gatherer.features(dataset, kind, members);
  stored.samples = picked(dataset.samples, samples_of(members));

  std::vector<Index> row_of(dataset.size(), -1);
  for (Index row = 0; row < stored.size(); ++row) row_of[members[row].sample] = row;
  for (std::vector<Member>* part : parts) {
    for (Member& member : *part) member.sample = row_of[member.sample];
    std::erase_if(*part, [](const Member& member) { return member.sample < 0; });
  }
  return stored;
}

}  // namespace

SplitDataset with_features(const Dataset& dataset, Protocol protocol, const DescriptorOptions& descriptor,
                           const JobOptions& job, JobRecord& record) {
  Gatherer gatherer(job, record);
  Dataset stored = extract_once(gatherer, dataset, kind_of(dataset, descriptor), protocol);
  return {std::move(stored), std::move(protocol)};
}

Evaluation run(const Dataset& dataset, const Protocol& protocol, const Recipe& recipe, const MatchOptions& match,
               const JobOptions& job) {
  if (protocol.splits.empty()) throw Error("the protocol has no splits");
  Evaluation result{
      .dataset = dataset.name, .layout = dataset.layout, .protocol = protocol.description, .match = match};
  result.match.multi_shot = match.multi_shot.value_or(dataset.multi_shot);
  result.queries.images = result.gallery.images = dataset.images;
  Scorer scorer(result, std::ssize(protocol.splits));
  Gatherer gatherer(job, result.record);
  gatherer.admit(dataset);
  const FeatureKind kind = kind_of(dataset, recipe.descriptor);

  // With one split, test images stream through the model, and their descriptors are never held.
  Protocol splits = protocol;
  std::optional<Dataset> stored;
  if (dataset.images && splits.splits.size() > 1) stored = extract_once(gatherer, dataset, kind, splits);
  const Dataset& data = stored ? *stored : dataset;
  for (Split& split : splits.splits) {
    if (recipe.method == Method::prototypes) name_as_in_gallery(data, split);
    const Model model = learn(gatherer, data, kind, split.train, recipe);
    note_shared_identities(gatherer, data, split);
    score(gatherer, scorer, model, {data, split.query}, {data, split.gallery}, split.query_pool, result.match);
    result.settings = settings_of(model);
  }
  scorer.finish();
  return result;
}

Evaluation evaluate(const Dataset& queries, const Dataset& gallery, const Model& model, const MatchOptions& match,
                    const JobOptions& job) {
  Evaluation result{.dataset = fmt::format("{} against {}", queries.name, gallery.name),
                    .layout = queries.layout,
                    .protocol = "every query against the whole gallery",
                    .settings = settings_of(model),
                    .match = match};
  result.match.multi_shot = match.multi_shot.value_or(false);
  result.queries.images = queries.images;
  result.gallery.images = gallery.images;
  Scorer scorer(result, 1);
  Gatherer gatherer(job, result.record);
  gatherer.admit(queries);
  gatherer.admit(gallery);
  score(gatherer, scorer, model, {queries, members_of(queries)}, {gallery, members_of(gallery)}, {}, result.match);
  scorer.finish();
  return result;
}

}  // namespace gaussid
