#include "host/pipeline/scorer.h"

#include <fmt/core.h>

#include <unordered_map>

#include "host/core/stopwatch.h"
#include "host/evaluate/labels.h"
#include "host/io/boxes.h"
#include "host/io/image_files.h"
#include "host/report/scores_json.h"

namespace gaussid {
namespace {

std::vector<Member> as_members(std::span<const Sample> samples) {
  std::vector<Member> members;
  members.reserve(samples.size());
  for (const Sample& sample : samples) members.push_back({0, sample.identity, sample.camera});
  return members;
}

/// Gives each member a number that only one and the same image has.
void number_images(const ScoreMatrix& matrix, std::span<Member> queries, std::span<Member> gallery) {
  std::unordered_map<std::string, Index> numbers;
  Index next = 0;
  for (const auto& [samples, members] : {std::pair(&matrix.queries, queries), {&matrix.gallery, gallery}}) {
    for (std::size_t i = 0; i < members.size(); ++i, ++next) {
      const Sample& sample = (*samples)[i];
      const bool named = matrix.shared_images && !sample.path.empty();
      members[i].sample = named ? numbers.try_emplace(row_name(sample), next).first->second : next;
    }
  }
}

void check_shape(const ScoreMatrix& matrix, const std::string& matcher) {
  if (!matrix.distances || matrix.distances->rows() != std::ssize(matrix.queries) ||
      matrix.distances->cols() != std::ssize(matrix.gallery) || matrix.queries.empty() || matrix.gallery.empty()) {
    throw Error(
        fmt::format("{}: the distances need a row for each of the {} queries and a column for each of the {} gallery "
                    "images, and at least one",
                    matcher, matrix.queries.size(), matrix.gallery.size()));
  }
}

}  // namespace

SideLabels labels_of(const ScoreMatrix& matrix, const std::string& matcher) {
  check_shape(matrix, matcher);
  for (const auto& [name, side] : {std::pair("query", &matrix.queries), {"gallery image", &matrix.gallery}}) {
    if (std::any_of(side->begin(), side->end(), [](const Sample& sample) { return !sample.identity.empty(); }))
      continue;
    throw Error(fmt::format("{}: no {} has an identity; give them in a column named identity", matcher, name));
  }
  std::vector<Member> queries = as_members(matrix.queries), gallery = as_members(matrix.gallery);
  try {
    LabelCoder coder({queries, gallery});
    if (!coder.has_cameras()) number_images(matrix, queries, gallery);
    return {coder.encode(queries), coder.encode(gallery), coder.has_cameras()};
  } catch (const Error& failure) {
    throw Error(fmt::format("{}: {}", matcher, failure.what()));
  }
}

Scorer::Scorer(Evaluation& result, Index splits) : result_(result) {
  if (result.match.rerank) validate(*result.match.rerank);
  validate(result.match.scoring);
  if (!result.match.save_scores.empty()) writer_.emplace(result.match.save_scores, splits);
  for (Dataset* side : {&result.queries, &result.gallery}) {
    if (!side->images) side->images = image_files();
  }
}

bool Scorer::needs_samples() const {
  const ScoreOptions& options = result_.match.scoring;
  return writer_ || (result_.splits.empty() && (options.top > 0 || options.camera_pairs));
}

void Scorer::add(const Distances& distances, const SideLabels& labels, const ScoreMatrix& samples) {
  ScoreOptions options = result_.match.scoring;
  if (!result_.splits.empty()) options = {options.fars, options.threshold};
  options.camera_pairs = options.camera_pairs && labels.has_cameras;
  if (options.top > 0 || options.camera_pairs) {
    result_.queries.samples = samples.queries;
    result_.gallery.samples = samples.gallery;
  }
  const std::unique_ptr<Distances> saved = writer_ ? row_distances(writer_->add(distances, samples)) : nullptr;
  const Distances& source = saved ? *saved : distances;
  result_.splits.push_back(result_.match.multi_shot.value_or(false)
                               ? evaluate_multi_shot(source, labels.queries, labels.gallery, options)
                               : evaluate(source, labels.queries, labels.gallery, options));
}

void Scorer::finish() {
  if (!writer_) return;
  writer_->commit({.protocol = result_.protocol,
                   .settings = to_text(settings_json(result_)),
                   .multi_shot = result_.match.multi_shot.value_or(false),
                   .notes = result_.record.notes,
                   .skipped = result_.record.skipped});
}

void save_scores(const Matcher& matcher, const fs::path& folder) {
  if (matcher.splits.empty()) throw Error(matcher.name + " has no splits");
  ScoreWriter writer(folder, std::ssize(matcher.splits));
  for (const ScoreMatrix& split : matcher.splits) {
    check_shape(split, matcher.name);
    writer.add(*row_distances(split.distances), split);
  }
  writer.commit(matcher);
}

Evaluation evaluate(const Matcher& matcher, const MatchOptions& match) {
  if (match.rerank || match.multi_query) {
    throw OptionError(
        "--rerank and --multi-query need vectors, and scores have none; pass them where the scores are saved");
  }
  if (matcher.splits.empty()) throw Error(matcher.name + " has no splits");
  Evaluation result{.dataset = matcher.name,
                    .layout = "scores",
                    .protocol = matcher.protocol.empty() ? "every query against the whole gallery" : matcher.protocol,
                    .match = match,
                    .record = {.skipped = matcher.skipped, .notes = matcher.notes},
                    .recorded_settings = matcher.settings};
  result.match.multi_shot = match.multi_shot.value_or(matcher.multi_shot);
  {
    const Timed timed(result.record.seconds["match"]);
    Scorer scorer(result, std::ssize(matcher.splits));
    for (const ScoreMatrix& split : matcher.splits) {
      const SideLabels labels = labels_of(split, matcher.name);
      try {
        scorer.add(*row_distances(split.distances), labels, split);
      } catch (const Error& failure) {
        throw Error(fmt::format("{}: {}", matcher.name, failure.what()));
      }
    }
    scorer.finish();
  }
  return result;
}

}  // namespace gaussid
