#include <fmt/format.h>

#include "host/core/text.h"
#include "host/report/record.h"
#include "host/report/report.h"
#include "host/report/score_tables.h"
#include "host/report/scores_json.h"

namespace gaussid {
namespace {

std::string as_text(const Json& facts, const std::vector<ScoreTable>& tables) {
  std::string text = as_lines(facts) + '\n';
  for (const ScoreTable& table : tables) {
    text += (table.title.empty() ? "" : table.title + '\n') + aligned(table.rows, table.text_columns) + '\n';
  }
  return text;
}

}  // namespace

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

std::string report(const Evaluation& evaluation, double total_seconds, Format format) {
  if (format == Format::json) {
    Json json = to_json(evaluation);
    add_record(json, evaluation.record, total_seconds);
    return to_text(json);
  }
  return as_text(facts_of({&evaluation, 1}), tables_of({&evaluation, 1})) +
         record_text(evaluation.record, total_seconds);
}

std::string report(std::span<const Evaluation> results, bool fused, double total_seconds, Format format) {
  const JobRecord record = joint_record(results);
  if (format == Format::text)
    return as_text(facts_of(results), tables_of(results)) + record_text(record, total_seconds);
  Json json = fused || results.size() == 1 ? to_json(results.back()) : Json::object();
  for (const Evaluation& matcher : results.first(results.size() - (fused ? 1 : 0))) {
    json["matchers"].push_back(to_json(matcher));
  }
  add_record(json, record, total_seconds);
  return to_text(json);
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
