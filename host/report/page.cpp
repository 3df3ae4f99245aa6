#include "host/report/page.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "gaussid/gallery.h"
#include "host/core/text.h"
#include "host/report/curves.h"
#include "host/report/match_rows.h"
#include "host/report/page_form.h"
#include "host/report/render.h"
#include "host/report/score_tables.h"

namespace gaussid {
namespace {

/// A picture takes 2 to 4 kB.
constexpr Index kMostPictures = 4400;

Json table_json(const ScoreTable& table) {
  Json json{{"caption", table.title.empty() ? Json() : Json(table.title)}, {"body", Json::array()}};
  for (const TextRow& row : table.rows) {
    Json cells;
    for (const std::string& text : row) cells.push_back({{"text", text}, {"words", cells.size() < table.text_columns}});
    if (&row == &table.rows.front()) {
      json["head"] = std::move(cells);
    } else {
      json["body"].push_back({{"cells", std::move(cells)}});
    }
  }
  return json;
}

Json figure_json(const Figure& figure, const std::string& caption) {
  return {{"svg", to_svg(figure)}, {"caption", caption}};
}

std::string page(const std::string& title, const Json& facts, const JobRecord& record, Json sections) {
  Json values{{"mark", kPageMark}, {"version", GAUSSID_VERSION}, {"title", title}, {"notes", record.notes}};
  if (record.skipped > 0) values["notes"].push_back(counted(record.skipped, "unreadable image") + " left out");
  for (const auto& [name, value] : facts.items()) {
    if (!value.is_null() && !in_words(value).empty())
      values["facts"].push_back({{"name", name}, {"value", in_words(value)}});
  }
  values["sections"] = std::move(sections);
  return render(kPageForm, values);
}

Json matches_section(const std::string& heading, const MatchRows& rows, Index most_rows, const PageOptions& options,
                     Index number) {
  Json section{{"heading", heading}, {"listing", rows_json(rows, most_rows)}};
  section["listing"].update({{"number", number}, {"worst_first", options.worst_first}});
  return section;
}

/// Rank-1 and mAP for each camera of the queries, in rows, and of the true matches, in columns.
Json camera_tables(const Evaluation& result) {
  using Cameras = std::set<std::string, decltype(&natural_less)>;
  constexpr std::size_t kMostCameras = 40;
  Cameras asking(natural_less), enrolled(natural_less);
  std::map<std::pair<std::string, std::string>, CameraPair> pairs;
  for (const CameraPair& pair : result.splits.front().camera_pairs) {
    pairs[{*asking.insert(result.queries.samples[pair.query].camera).first,
           *enrolled.insert(result.gallery.samples[pair.image].camera).first}] = pair;
  }
  if (std::max(asking.size(), enrolled.size()) > kMostCameras) return Json::array();
  Json tables;
  for (const auto& [name, measure] : {std::pair("Rank-1, %", &CameraPair::rank1), {"mAP, %", &CameraPair::map}}) {
    ScoreTable table{name, {{"query \\ match"}}};
    table.rows.front().insert(table.rows.front().end(), enrolled.begin(), enrolled.end());
    for (const std::string& from : asking) table.rows.emplace_back(enrolled.size() + 1).front() = from;
    Json& json = tables.emplace_back(table_json(table));
    for (const auto& [cameras, pair] : pairs) {
      json["body"][std::distance(asking.begin(), asking.find(cameras.first))]["cells"]
          [1 + std::distance(enrolled.begin(), enrolled.find(cameras.second))]
              .update({{"text", percent(pair.*measure)},
                       {"shade", 0.55 * pair.*measure},
                       {"hint", counted(pair.queries, "query", "queries")}});
    }
  }
  return tables;
}

MatchRows ranking_rows(const Evaluation& result) {
  const std::vector<Ranking>& rankings = result.splits.front().rankings;
  MatchRows rows{result.queries.images, result.gallery.images};
  for (const Ranking& ranking : rankings) {
    // Queries without a true match come last, and among them the one most like an enrolled image first.
    const bool impostor = ranking.first_match == 0 && !ranking.top.empty();
    rows.badness.emplace_back(ranking.first_match,
                              impostor ? -ranking.top.front().distance : -ranking.average_precision);
  }
  rows.row = [&](Index query) {
    const Ranking& ranking = rankings[query];
    MatchRow row{result.queries.samples[ranking.query],
                 ranking.first_match == 0
                     ? "no true match"
                     : fmt::format("rank {}, AP {:.0f}%", ranking.first_match, 100 * ranking.average_precision)};
    for (const RankedImage& entry : ranking.top)
      row.matches.push_back({result.gallery.samples[entry.image], entry.distance, entry.right});
    return row;
  };
  return rows;
}

/// What the first split's own figures are of.
std::string subject_of(const Evaluation& result, bool named) {
  return (named ? ": " + result.dataset : "") + (result.splits.size() > 1 ? ", first split" : "");
}

MatchRow search_row(const QueryResult& result, std::size_t most_matches) {
  MatchRow row{result.query, result.unknown() ? "unknown" : result.matches.front().sample.identity};
  if (!result.unknown() && !row.verdict.empty()) row.verdict = "nearest: " + row.verdict;
  for (const Match& match : std::span(result.matches).first(std::min(most_matches, result.matches.size()))) {
    const bool labeled = !result.query.identity.empty() && !match.sample.identity.empty();
    row.matches.push_back({match.sample, match.distance,
                           labeled ? std::optional(match.sample.identity == result.query.identity) : std::nullopt});
  }
  return row;
}

}  // namespace

std::string to_html(std::span<const Evaluation> results, const PageOptions& options) {
  const bool several = results.size() > 1;
  Json tables, figures;
  for (const ScoreTable& table : tables_of(results)) tables.push_back(table_json(table));
  tables.front()["caption"] = "Ranking";
  for (const Curves& curves : curves_of(results)) {
    if (!curves.figure.lines.empty()) figures.push_back(figure_json(curves.figure, curves.figure.title));
  }
  std::vector<std::string> names;
  Index pictures_per_row = 0;
  for (const Evaluation& result : results) {
    const Scores& first = result.splits.front();
    names.push_back(result.dataset);
    if (!first.rankings.empty()) pictures_per_row += 1 + result.match.scoring.top;
    if (!first.verification || first.verification->histogram.genuine.empty()) continue;
    const Figure figure = histogram_figure(first.verification->histogram);
    figures.push_back(figure_json(figure, figure.title + subject_of(result, several)));
  }
  Json sections = Json::array({{{"heading", "Results"}, {"tables", tables}, {"figures", figures}}});
  for (const Evaluation& result : results) {
    if (result.splits.front().camera_pairs.empty()) continue;
    const Json cameras = camera_tables(result);
    sections.push_back(
        {{"heading", "Camera pairs" + subject_of(result, several)},
         {"remark", cameras.empty()
                        ? "There are too many cameras to show."
                        : "The queries of one camera, against the true matches in another and the wrong ones in all."},
         {"tables", cameras}});
  }
  for (const Evaluation& result : results) {
    if (result.splits.front().rankings.empty()) continue;
    sections.push_back(matches_section("Matches" + subject_of(result, several), ranking_rows(result),
                                       kMostPictures / pictures_per_row, options, std::ssize(sections)));
  }
  return page(fmt::to_string(fmt::join(names, ", ")), facts_of(results), joint_record(results), std::move(sections));
}

std::string to_html(const Search& search, const Dataset& queries, std::shared_ptr<const ImageSource> files,
                    const PageOptions& options) {
  const int shown = std::min(search.options.top, 50);
  MatchRows rows{queries.images ? queries.images : files, std::move(files)};
  rows.row = [&](Index query) { return search_row(search.results[query], shown); };
  for (const QueryResult& result : search.results) {
    const std::vector<Tile> matches = search_row(result, shown).matches;
    const auto not_wrong =
        std::find_if(matches.begin(), matches.end(), [](const Tile& tile) { return tile.right != false; });
    rows.badness.emplace_back(not_wrong - matches.begin(), matches.empty() ? HUGE_VAL : matches.front().distance);
  }
  const Json facts{{"queries", fmt::format("{} ({})", queries.name, counted(std::ssize(search.results), "image"))},
                   {"gallery", fmt::format("{} ({})", search.gallery, counted(search.gallery_images, "image"))},
                   {"settings", to_json(search.settings)},
                   {"search",
                    {{"top", search.options.top},
                     {"by_identity", search.options.by_identity},
                     {"threshold", search.options.threshold ? Json(*search.options.threshold) : Json()}}}};
  return page(fmt::format("{} in {}", queries.name, search.gallery), facts, search.record,
              Json::array({matches_section("Matches", rows, kMostPictures / (1 + shown), options, 0)}));
}

std::string to_html(const Benchmark& benchmark) {
  Json rates = table_json({"", rate_rows(benchmark), 2});
  double fastest = 1;
  for (const Rate& rate : benchmark.rates) fastest = std::max(fastest, rate.images_per_second);
  constexpr std::size_t kRateColumn = 4;
  for (std::size_t r = 0; r < benchmark.rates.size(); ++r) {
    const Rate& rate = benchmark.rates[r];
    rates["body"][r]["cells"][kRateColumn]["bar"] = 100 * std::log1p(rate.images_per_second) / std::log1p(fastest);
  }
  return page("Throughput", {{"hardware", benchmark.hardware}, {"input", benchmark.input}}, {},
              Json::array({{{"heading", "Limits"}, {"tables", Json::array({table_json({"", limit_rows(benchmark)})})}},
                           {{"heading", "Stages"},
                            {"remark", "The bars are on a logarithmic scale."},
                            {"tables", Json::array({rates})}}}));
}

}  // namespace gaussid
