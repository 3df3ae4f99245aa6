#include "host/pipeline/scoring.h"

#include <fmt/core.h>

#include <unordered_map>

#include "host/core/stopwatch.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/evaluate/labels.h"
#include "host/io/boxes.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

/// Numbers images so that one and the same has one number on both sides.
class ImageNumbers {
 public:
  std::vector<Index> of(const Side& side) {
    const Dataset& dataset = side.dataset;
    // Foreign features' paths may be mere names that two sets share, so the values must agree too.
    const bool foreign = dataset.features && !dataset.kind.descriptor && dataset.kind.model_id.empty();
    const Matrix<float> row(1, foreign ? dataset.features->cols() : 0);
    std::vector<Index> numbers;
    for (const Member& member : side.members) {
      if (foreign) dataset.features->read({&member.sample, 1}, row);
      const std::uint64_t key =
          checksum(row_name(dataset.samples[member.sample]), checksum(row.data(), row.row(0).size_bytes()));
      numbers.push_back(numbers_.try_emplace(key, std::ssize(numbers_)).first->second);
    }
    return numbers;
  }

 private:
  std::unordered_map<std::uint64_t, Index> numbers_;
};

/// Replaces each query by the mean of the pool's vectors of its identity and camera, if there are any.
void average_queries(std::span<const Member> queries, FloatRows vectors, std::span<const Member> pool,
                     ConstFloatRows pooled) {
  std::map<std::pair<std::string, std::string>, std::vector<Index>> shots;
  for (Index i = 0; i < std::ssize(pool); ++i) shots[{pool[i].identity, pool[i].camera}].push_back(i);
  for (Index q = 0; q < vectors.rows(); ++q) {
    const std::vector<Index>& own = shots[{queries[q].identity, queries[q].camera}];
    if (!own.empty()) scale(vectors.row(q), 0);
    for (const Index i : own) add_scaled(vectors.row(q), 1 / static_cast<double>(own.size()), pooled.row(i));
  }
}

void drop_junk(std::vector<Member>& members) {
  std::erase_if(members, [](const Member& member) { return is_junk(member.identity); });
}

/// A copy of a query under another name, which ranking does not drop, makes scores too good or too bad.
void note_copies(Gatherer& gatherer, const Side& queries, ConstFloatRows query_vectors, const Side& gallery,
                 ConstFloatRows gallery_vectors, const SideLabels& labels) {
  const auto key_of = [](std::span<const float> row) { return checksum(row.data(), row.size_bytes()); };
  const auto name_of = [](const Side& side, Index i) { return row_name(side.dataset.samples[side.members[i].sample]); };
  std::unordered_map<std::uint64_t, Index> asked;
  for (Index q = 0; q < query_vectors.rows(); ++q) asked.emplace(key_of(query_vectors.row(q)), q);
  for (Index g = 0; g < gallery_vectors.rows(); ++g) {
    const auto same = asked.find(key_of(gallery_vectors.row(g)));
    if (same == asked.end()) continue;
    const Label query = labels.queries[same->second], image = labels.gallery[g];
    if (query.identity == image.identity && query.camera == image.camera) continue;
    gatherer.note(
        fmt::format("the gallery has a copy of a query, which is ranked as any image is; the first: {} and {}",
                    name_of(gallery, g), name_of(queries, same->second)));
    return;
  }
}

/// With the labels that they have in this split.
std::vector<Sample> labeled_samples(const Side& side) {
  std::vector<Sample> samples;
  samples.reserve(side.members.size());
  for (const Member& member : side.members) {
    const Sample& sample = side.dataset.samples[member.sample];
    samples.push_back({sample.path, member.identity, member.camera, {}, sample.box, sample.pairing});
  }
  return samples;
}

}  // namespace

void score(Gatherer& gatherer, Scorer& scorer, const Model& model, Side queries, Side gallery, std::vector<Member> pool,
           const MatchOptions& match) {
  if ((match.rerank || match.multi_query) && !ranks_as_euclidean(model.distance)) {
    throw Error(
        fmt::format("{} works on points of a Euclidean space, and the {} distance has none; leave it out, or choose "
                    "another --distance",
                    match.rerank ? "--rerank" : "--multi-query", name_of(model.distance)));
  }
  for (Side* side : {&queries, &gallery}) {
    drop_junk(side->members);
    const auto labeled = [](const Member& member) { return !member.identity.empty(); };
    if (std::none_of(side->members.begin(), side->members.end(), labeled)) {
      throw Error(side->dataset.name + " has no image with an identity to score" + kHowToLabel);
    }
  }
  LabelCoder coder({queries.members, gallery.members});
  Matrix<float> query_vectors = gatherer.vectors(queries.dataset, model, queries.members);
  Matrix<float> gallery_vectors = gatherer.vectors(gallery.dataset, model, gallery.members);
  if (match.multi_query && !coder.has_cameras()) throw Error("--multi-query needs at least two cameras");
  if (match.multi_query && pool.empty()) {
    gatherer.note("there is no gt_bbox, so a query is the mean of the queries of its identity and camera");
    average_queries(queries.members, query_vectors, queries.members, Matrix<float>::copy_of(query_vectors));
  } else if (match.multi_query) {
    std::set<std::string> asked;
    for (const Member& member : queries.members) asked.insert(member.identity);
    std::erase_if(pool, [&](const Member& member) { return !asked.contains(member.identity); });
    const Matrix<float> pooled = gatherer.vectors(queries.dataset, model, pool);
    average_queries(queries.members, query_vectors, pool, pooled);
  }

  const Timed timed(gatherer.seconds("match"));
  std::vector<Index> query_images, gallery_images;
  ScoreMatrix samples;
  if (scorer.needs_samples()) samples = {nullptr, labeled_samples(queries), labeled_samples(gallery)};
  if (!coder.has_cameras()) {
    gatherer.note("the test images have no cameras, or only one: each image is its own camera");
    ImageNumbers images;
    query_images = images.of(queries);
    gallery_images = images.of(gallery);
    // Numbers are given in order, so the queries have the lowest.
    samples.shared_images = !query_images.empty() && !gallery_images.empty() &&
                            std::ranges::min(gallery_images) <= std::ranges::max(query_images);
  }
  const SideLabels labels{coder.encode(queries.members, query_images), coder.encode(gallery.members, gallery_images),
                          coder.has_cameras()};
  note_copies(gatherer, queries, query_vectors, gallery, gallery_vectors, labels);
  std::vector<std::string> identities;
  for (const Member& member : gallery.members) identities.push_back(member.identity);
  const auto distances = match.rerank ? reranked_distances(std::move(query_vectors), std::move(gallery_vectors),
                                                           model.distance, *match.rerank, gatherer.compute())
                                      : model_distances(model, std::move(query_vectors), std::move(gallery_vectors),
                                                        identities, gatherer.compute());
  scorer.add(*distances, labels, samples);
}

}  // namespace gaussid
