#include "host/report/score_tables.h"

#include <fmt/format.h>

#include <cmath>

#include "host/report/scores_json.h"

namespace gaussid {
namespace {

ScoreTable ranking_table(std::span<const Evaluation> results) {
  ScoreTable table{"", {with_headings({"%"})}};
  if (results.size() > 1) {
    for (const Evaluation& result : results) table.rows.push_back(with_means({result.dataset}, result.splits));
    return table;
  }
  const std::vector<Scores>& splits = results.front().splits;
  table.rows.push_back(with_means({splits.size() > 1 ? fmt::format("mean of {}", splits.size()) : ""}, splits));
  if (splits.size() == 1) return table;
  TextRow& row = table.rows.emplace_back(TextRow{"deviation"});
  for (const Measure& measure : measures()) row.push_back(percent(deviation_of(splits, measure)));
  return table;
}

/// A row for each chosen FAR and threshold, of each result that has the tradeoff.
ScoreTable tradeoff_table(const char* title, const char* rate, std::span<const Evaluation> results,
                          std::optional<Tradeoff> (*of)(std::span<const Scores>)) {
  const bool several = results.size() > 1;
  ScoreTable table{title, {{"%", "FAR", rate, "FRR", "threshold"}}, several ? 2U : 1U};
  if (several) table.rows.front().insert(table.rows.front().begin() + 1, "");
  for (const Evaluation& result : results) {
    const std::optional<Tradeoff> tradeoff = of(result.splits);
    if (!tradeoff) continue;
    const auto add = [&](const std::string& name, const OperatingPoint& point) {
      TextRow& row = table.rows.emplace_back(TextRow{name, fmt::format("{:.4f}", 100 * point.far), percent(point.gar),
                                                     percent(point.frr()), distance_text(point.threshold)});
      if (several) row.insert(row.begin(), result.dataset);
    };
    for (const auto& [far, point] : tradeoff->at_far) add(fmt::format("FAR up to {:g}%", 100 * far), point);
    if (tradeoff->at_threshold) add("at the threshold", *tradeoff->at_threshold);
  }
  return table;
}

Json own_facts(const Evaluation& result) {
  const Json means = means_json(result.splits);
  const Json& unmatched = means["queries_without_match"];
  return {
      {"dataset", fmt::format("{} ({})", result.dataset, result.layout)},
      {"protocol", result.protocol},
      {"settings", settings_json(result)},
      {"queries", in_words(means["queries"]) + (result.splits.size() > 1 ? " per split" : "") +
                      (unmatched == 0 ? "" : ", and " + in_words(unmatched) + " left out that have no true match")}};
}

}  // namespace

std::string percent(double fraction) { return std::isnan(fraction) ? "-" : fmt::format("{:.2f}", 100 * fraction); }

std::string distance_text(double distance) { return fmt::format("{}", static_cast<float>(distance)); }

TextRow with_headings(TextRow row) {
  for (const Measure& measure : measures()) row.emplace_back(measure.heading);
  return row;
}

TextRow with_means(TextRow row, std::span<const Scores> splits) {
  for (const Measure& measure : measures()) row.push_back(percent(mean_of(splits, measure)));
  return row;
}

Json facts_of(std::span<const Evaluation> results) {
  if (results.size() == 1) return own_facts(results.front());
  Json facts;
  for (const char* key : {"protocol", "queries", "settings"}) {
    const Json first = own_facts(results.front())[key];
    const auto same = [&](const Evaluation& result) { return own_facts(result)[key] == first; };
    if (std::all_of(results.begin(), results.end(), same)) {
      facts[key] = first;
      continue;
    }
    for (const Evaluation& result : results)
      facts[fmt::format("{} of {}", key, result.dataset)] = own_facts(result)[key];
  }
  return facts;
}

JobRecord joint_record(std::span<const Evaluation> results) {
  JobRecord joint = results.front().record;
  for (const Evaluation& result : results.subspan(1)) {
    joint.skipped += result.record.skipped;
    for (const auto& [stage, seconds] : result.record.seconds) joint.seconds[stage] += seconds;
    for (const std::string& note : result.record.notes) {
      if (std::count(joint.notes.begin(), joint.notes.end(), note) == 0) joint.notes.push_back(note);
    }
  }
  return joint;
}

std::vector<ScoreTable> tables_of(std::span<const Evaluation> results) {
  std::vector<ScoreTable> tables{
      ranking_table(results), tradeoff_table("Verification", "GAR", results, mean_roc),
      tradeoff_table("Open set, with the queries that have no true match as impostors", "DIR", results, mean_open_set)};
  std::erase_if(tables, [](const ScoreTable& table) { return table.rows.size() == 1; });
  return tables;
}

}  // namespace gaussid
