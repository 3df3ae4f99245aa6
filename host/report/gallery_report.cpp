#include "host/report/gallery_report.h"

#include <fmt/format.h>

#include <set>

#include "host/core/text.h"
#include "host/evaluate/labels.h"
#include "host/io/boxes.h"
#include "host/io/manifest.h"
#include "host/report/record.h"
#include "host/report/table.h"

namespace gaussid {
namespace {

Json label_json(const std::string& label) { return label.empty() ? Json() : Json(label); }

void add_box(Json& json, const std::optional<Box>& box) {
  if (box) json["box"] = {box->x, box->y, box->width, box->height};
}

Json entry_json(const Sample& entry) {
  Json json{{"path", entry.path}, {"identity", label_json(entry.identity)}, {"camera", label_json(entry.camera)}};
  add_box(json, entry.box);
  return json;
}

/// Names come from files and lists, and must not steer the terminal.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return text;
}

using Counts = std::map<std::string_view, Index, decltype(&natural_less)>;

Counts images_by(std::span<const Sample> entries, std::string Sample::*label) {
  Counts counts(natural_less);
  for (const Sample& entry : entries) {
    if (!(entry.*label).empty()) ++counts[entry.*label];
  }
  return counts;
}

std::string search_text(const Search& search) {
  std::string text;
  for (const QueryResult& result : search.results) {
    text += printable(row_name(result.query));
    if (result.unknown()) {
      text += fmt::format("\nunknown: nothing is within {}\n\n", search.options.threshold.value_or(HUGE_VAL));
      continue;
    }
    std::vector<TextRow> rows{{"rank", "distance", "identity", "image"}};
    for (const Match& match : result.matches) {
      rows.push_back({std::to_string(rows.size()), fmt::format("{:.6g}", match.distance),
                      printable(match.sample.identity), printable(row_name(match.sample))});
    }
    text += fmt::format("\n{}\n", aligned(rows, 4));
  }
  return text;
}

}  // namespace

std::string report(const Enrollment& enrollment, const std::string& gallery, double total_seconds, Format format) {
  if (format == Format::text) {
    return fmt::format(
        "Added {}{}{}. {} holds {}.\n{}", counted(enrollment.added, "image"),
        enrollment.updated > 0 ? fmt::format("; updated {} whose pixels or labels changed", enrollment.updated) : "",
        enrollment.unchanged > 0 ? fmt::format("; {} there already", enrollment.unchanged) : "", gallery,
        enrollment.images, record_text(enrollment.record, total_seconds));
  }
  Json json{{"gallery", gallery},
            {"added", enrollment.added},
            {"updated", enrollment.updated},
            {"unchanged", enrollment.unchanged},
            {"images", enrollment.images},
            {"unreadable", enrollment.unreadable}};
  add_record(json, enrollment.record, total_seconds);
  return to_text(json);
}

std::string report(const Search& search, double total_seconds, Format format) {
  if (format == Format::text) return search_text(search) + record_text(search.record, total_seconds);
  Json results = Json::array();
  for (const QueryResult& result : search.results) {
    Json& item = results.emplace_back(Json{{"query", result.query.path}});
    add_box(item, result.query.box);
    item["unknown"] = result.unknown();
    Json& matches = item["matches"] = Json::array();
    for (const Match& match : result.matches)
      matches.emplace_back(entry_json(match.sample))["distance"] = match.distance;
  }
  Json settings = to_json(search.settings);
  settings["top"] = search.options.top;
  settings["by_identity"] = search.options.by_identity;
  settings["threshold"] = search.options.threshold ? Json(*search.options.threshold) : Json();
  Json json{{"gallery", search.gallery},
            {"images", search.gallery_images},
            {"settings", settings},
            {"unreadable", search.unreadable}};
  add_record(json, search.record, total_seconds);
  json["results"] = std::move(results);  // Last, since an object that grows copies its values.
  return to_text(json);
}

std::string report_removal(Index images, const std::string& gallery, Format format) {
  return format == Format::json ? to_text({{"gallery", gallery}, {"removed", images}})
                                : fmt::format("Removed {} from {}.\n", counted(images, "image"), gallery);
}

std::string list_entries(std::span<const Sample> entries, Format format) {
  if (format == Format::json) {
    Json json{{"images", Json::array()}};
    for (const Sample& entry : entries) json["images"].push_back(entry_json(entry));
    return to_text(json);
  }
  std::string text;
  write_labels(entries, [&](std::string_view line) { text += line; });
  return text;
}

std::string list_identities(std::span<const Sample> entries, Format format) {
  Json json{{"identities", Json::array()}};
  std::string text = "identity,images\n";
  for (const auto& [identity, images] : images_by(entries, &Sample::identity)) {
    json["identities"].push_back({{"identity", identity}, {"images", images}});
    append_csv_row(text, {identity, std::to_string(images)});
  }
  return format == Format::json ? to_text(json) : text;
}

std::string describe_gallery(const std::string& gallery, const Model& model, std::span<const Sample> entries,
                             Format format) {
  Counts identities = images_by(entries, &Sample::identity);
  std::erase_if(identities, [](const auto& count) { return is_junk(count.first); });
  const Json json{{"path", gallery},
                  {"layout", "gallery"},
                  {"images", entries.size()},
                  {"identities", identities.size()},
                  {"cameras", images_by(entries, &Sample::camera).size()},
                  {"model", id_of(model)},
                  {"settings", to_json(model)},
                  {"length", model.length()}};
  return format == Format::json ? to_text(json) : as_lines(json);
}

}  // namespace gaussid
