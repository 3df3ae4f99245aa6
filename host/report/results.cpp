#include <fmt/format.h>

#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/report/report.h"
#include "host/report/table.h"

namespace gaussid {
namespace {

struct Measure {
  const char* key;
  const char* heading;
  double (*of)(const Scores&);
};

constexpr Measure kMeasures[] = {{"rank1", "rank-1", [](const Scores& s) { return s.rank(1); }},
                                 {"rank5", "rank-5", [](const Scores& s) { return s.rank(5); }},
                                 {"rank10", "rank-10", [](const Scores& s) { return s.rank(10); }},
                                 {"rank20", "rank-20", [](const Scores& s) { return s.rank(20); }},
                                 {"mAP", "mAP", [](const Scores& s) { return s.map; }},
                                 {"mAP_trapezoid", "mAP (trapezoid)", [](const Scores& s) { return s.map_trapezoid; }},
                                 {"mINP", "mINP", [](const Scores& s) { return s.minp; }}};

template <class Of>
double mean_of(std::span<const Scores> splits, const Of& of) {
  return sum_of(std::ssize(splits), [&](Index s) { return static_cast<double>(of(splits[s])); }) /
         static_cast<double>(splits.size());
}

/// The sample standard deviation; 0 for one split.
double deviation_of(std::span<const Scores> splits, const Measure& measure) {
  const double mean = mean_of(splits, measure.of), count = static_cast<double>(splits.size());
  const double variance = mean_of(splits, [&](const Scores& s) { return std::pow(measure.of(s) - mean, 2); });
  return count > 1 ? std::sqrt(variance * count / (count - 1)) : 0;
}

/// A count that is the same in all splits stays a whole number.
Json mean_count(std::span<const Scores> splits, Index Scores::*count) {
  const double mean = mean_of(splits, [&](const Scores& s) { return s.*count; });
  return mean == std::floor(mean) ? Json(static_cast<Index>(mean)) : Json(mean);
}

Json means_json(std::span<const Scores> splits) {
  Json json;
  for (const Measure& measure : kMeasures) json[measure.key] = mean_of(splits, measure.of);
  json["queries"] = mean_count(splits, &Scores::queries);
  json["queries_without_match"] = mean_count(splits, &Scores::unmatched);
  return json;
}

template <class Of>
TextRow with_percents(TextRow row, const Of& of) {
  for (const Measure& measure : kMeasures) row.push_back(fmt::format("{:.2f}", 100 * of(measure)));
  return row;
}

TextRow with_means(TextRow row, std::span<const Scores> splits) {
  return with_percents(std::move(row), [&](const Measure& measure) { return mean_of(splits, measure.of); });
}

TextRow with_headings(TextRow row) {
  for (const Measure& measure : kMeasures) row.emplace_back(measure.heading);
  return row;
}

void add_record(Json& json, const JobRecord& record, double total_seconds) {
  json["device"] = name_of(record.device);
  json["computed_by"] = record.way.empty() ? Json() : Json(record.way);
  json["skipped"] = record.skipped;
  json["notes"] = record.notes;
  json["seconds"] = record.seconds;
  json["seconds"]["total"] = total_seconds;
}

std::string record_text(const JobRecord& record, double total_seconds) {
  std::string text;
  if (record.skipped > 0) text += fmt::format("Note: {} left out.\n", counted(record.skipped, "unreadable image"));
  for (const std::string& note : record.notes) text += fmt::format("Note: {}.\n", note);
  std::vector<std::string> stages;
  for (const auto& [stage, seconds] : record.seconds) stages.push_back(fmt::format("{} {:.2f}", stage, seconds));
  return text + fmt::format("{:.2f} s ({}){}\n", total_seconds, fmt::join(stages, ", "),
                            record.way.empty() ? "" : "; descriptors by " + record.way);
}

Json settings_json(const Evaluation& evaluation) {
  Json settings = to_json(evaluation.settings);
  const MatchOptions& match = evaluation.match;
  settings["multi_shot"] = match.multi_shot.value_or(false);
  settings["multi_query"] = match.multi_query;
  settings["rerank"] = false;
  if (const auto& rerank = match.rerank) {
    settings["rerank"] = {
        {"k1", rerank->k1}, {"k2", rerank->k2}, {"mix", rerank->mix}, {"squared", rerank->square_twice}};
  }
  return settings;
}

Json evaluation_json(const Evaluation& evaluation) {
  const std::vector<Scores>& splits = evaluation.splits;
  Json json = means_json(splits);
  Index ranks = 0;
  for (const Scores& split : splits) ranks = std::max(ranks, std::ssize(split.cmc));
  for (Index k = 1; k <= ranks; ++k) json["cmc"].push_back(mean_of(splits, [&](const Scores& s) { return s.rank(k); }));
  for (const Measure& measure : kMeasures) json["std"][measure.key] = deviation_of(splits, measure);
  json["splits"] = splits.size();
  for (const Scores& split : splits) json["per_split"].push_back(means_json({&split, 1}));
  json["dataset"] = evaluation.dataset;
  json["layout"] = evaluation.layout;
  json["protocol"] = evaluation.protocol;
  json["settings"] = settings_json(evaluation);
  return json;
}

}  // namespace

std::string report(const Evaluation& evaluation, double total_seconds, Format format) {
  if (format == Format::json) {
    Json json = evaluation_json(evaluation);
    add_record(json, evaluation.record, total_seconds);
    return to_text(json);
  }
  const std::vector<Scores>& splits = evaluation.splits;
  const Json unmatched = mean_count(splits, &Scores::unmatched);
  const std::string queries =
      in_words(mean_count(splits, &Scores::queries)) + (splits.size() > 1 ? " per split" : "") +
      (unmatched == 0 ? "" : ", and " + in_words(unmatched) + " left out that have no true match");
  std::vector<TextRow> rows{with_headings({"%"}),
                            with_means({splits.size() > 1 ? fmt::format("mean of {}", splits.size()) : ""}, splits)};
  if (splits.size() > 1)
    rows.push_back(with_percents({"deviation"}, [&](const Measure& m) { return deviation_of(splits, m); }));
  return fmt::format("{}\n{}\n{}",
                     as_lines({{"dataset", fmt::format("{} ({})", evaluation.dataset, evaluation.layout)},
                               {"protocol", evaluation.protocol},
                               {"settings", settings_json(evaluation)},
                               {"queries", queries}}),
                     aligned(rows, 1), record_text(evaluation.record, total_seconds));
}

std::string report(const Extraction& extraction, const std::string& folder, double total_seconds, Format format) {
  if (format == Format::text) {
    return fmt::format("Wrote {} of {} values to {}{}.\n{}", counted(extraction.rows, "row"), extraction.cols, folder,
                       extraction.resumed > 0 ? fmt::format("; resumed {} of them", extraction.resumed) : "",
                       record_text(extraction.record, total_seconds));
  }
  Json json{
      {"output", folder}, {"rows", extraction.rows}, {"columns", extraction.cols}, {"resumed", extraction.resumed}};
  add_record(json, extraction.record, total_seconds);
  return to_text(json);
}

std::string report(const Training& training, const std::string& file, double total_seconds, Format format) {
  if (format == Format::text) {
    return fmt::format("Trained on {} of {}; wrote {}, whose vectors have {} values.\n{}",
                       counted(training.images, "image"), counted(training.identities, "identity", "identities"), file,
                       training.model.length(), record_text(training.record, total_seconds));
  }
  Json json{{"output", file},
            {"images", training.images},
            {"identities", training.identities},
            {"length", training.model.length()},
            {"settings", to_json(training.model)}};
  add_record(json, training.record, total_seconds);
  return to_text(json);
}

std::string report(const Study& study, Format format) {
  Json json{{"dataset", study.dataset}, {"protocol", study.protocol}, {"computed_by", study.way}};
  std::string text = as_lines(json);
  for (const StudyTable& table : study.tables) {
    TextRow headings = table.columns;
    headings.emplace_back("length");
    std::vector<TextRow> rows{with_headings(headings)};
    for (const StudyRow& row : table.rows) {
      TextRow cells = row.settings;
      cells.push_back(std::to_string(row.length));
      rows.push_back(with_means(cells, row.splits));
      Json& entry = json["tables"][table.title].emplace_back(means_json(row.splits));
      for (std::size_t i = 0; i < table.columns.size(); ++i) entry[table.columns[i]] = row.settings[i];
      entry["length"] = row.length;
    }
    text += fmt::format("\n{}\n{}", table.title, aligned(rows, table.columns.size()));
  }
  std::vector<TextRow> times{{"descriptor", "ms per image"}};
  for (const StudyTime& time : study.times) {
    times.push_back({time.descriptor, fmt::format("{:.3f}", 1e3 * time.seconds_per_image)});
    json["seconds_per_image"][time.descriptor] = time.seconds_per_image;
  }
  return format == Format::json ? to_text(json) : text + "\nRunning time\n" + aligned(times, 1);
}

}  // namespace gaussid
