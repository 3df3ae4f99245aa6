#include "host/io/manifest.h"

#include <fmt/core.h>

#include <algorithm>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/io/boxes.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

constexpr std::string_view kKeyColumns[] = {"path", "identity"};

char role_named(const std::string& name) {
  if (name == "train" || name == "training") return kTrain;
  if (name == "query" || name == "probe" || name == "impostor") return kQuery;
  if (name == "gallery" || name == "test") return kGallery;
  if (name == "val" || name == "validation") return 0;
  throw Error(fmt::format("the split is '{}'; write train, query, gallery, test or val", name));
}

/// What spreadsheets and scripts write for a missing value.
bool is_missing_mark(std::string_view cell) {
  constexpr std::string_view kMarks[] = {"nan",   "NaN",     "n/a",     "N/A",    "#N/A",
                                         "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "NULL"};
  return std::count(std::begin(kMarks), std::end(kMarks), cell) > 0;
}

/// The place of a column in the header, if it is there.
std::optional<Index> column_named(const CsvRow& header, std::string_view name, const std::string& file) {
  if (std::count(header.begin(), header.end(), name) > 1)
    throw Error(fmt::format("{}: two columns are named {}", file, name));
  const auto found = std::find(header.begin(), header.end(), name);
  return found == header.end() ? std::nullopt : std::optional(found - header.begin());
}

std::vector<Sample> read_rows(const std::string& file, bool of_images) {
  std::optional<Index> path, identity, camera, split, pairing;
  BoxColumns boxes;
  const auto check_header = [&](const CsvRow& header) {
    path = column_named(header, "path", file);
    identity = column_named(header, "identity", file);
    camera = column_named(header, "camera", file);
    split = column_named(header, "split", file);
    pairing = column_named(header, "sample", file);
    if (of_images && !path) throw Error(file + ": there is no column named path");
    boxes = BoxColumns(header, file);
  };
  std::vector<Sample> samples;
  read_csv(file, kKeyColumns, check_header, [&](CsvRow& cells, Index row) {
    const auto text = [&](std::optional<Index> column) { return std::string(column ? trimmed(cells[*column]) : ""); };
    Sample sample{.path = path ? std::move(cells[*path]) : "",
                  .identity = text(identity),
                  .camera = text(camera),
                  .pairing = text(pairing)};
    try {
      if (of_images && sample.path.empty()) throw Error("the path is empty");
      refuse_missing_marks(sample, "leave the cell empty");
      if (split) sample.roles = role_named(lowercase(text(split)));
      sample.box = boxes.read(cells);
    } catch (const Error& failure) {
      throw Error(fmt::format("{}, row {}: {}", file, row, failure.what()));
    }
    samples.push_back(std::move(sample));
  });
  if (samples.empty()) throw Error(file + ": there are no rows below the header");
  if (of_images && boxes.are_fractions()) {
    throw Error(file +
                ": the boxes look like fractions of their frames; give them in pixels, from the top left corner");
  }
  return samples;
}

}  // namespace

void refuse_missing_marks(const Sample& sample, std::string_view remedy) {
  for (const std::string_view label : std::array<std::string_view, 2>{sample.identity, sample.camera}) {
    // A label that came from a folder's name is in the path too, and is meant.
    if (!is_missing_mark(label) || ('/' + sample.path).find(fmt::format("/{}/", label)) != std::string::npos) continue;
    throw Error(fmt::format("the label '{}' marks a missing value; fill it in, or {}", label, remedy));
  }
}

std::vector<Sample> read_labels(const std::string& file) { return read_rows(file, false); }

void write_labels(std::span<const Sample> samples, const std::function<void(std::string_view)>& write,
                  const std::function<bool(Index)>& wanted) {
  const bool boxes = has_boxes(samples);
  const bool pairings = std::any_of(samples.begin(), samples.end(), [](const Sample& s) { return !s.pairing.empty(); });
  std::string line;
  const auto write_row = [&](std::vector<std::string_view> cells, const std::array<std::string, 4>& box,
                             std::string_view pairing) {
    if (boxes) cells.insert(cells.end(), box.begin(), box.end());
    if (pairings) cells.push_back(pairing);
    line.clear();
    append_csv_row(line, cells);
    write(line);
  };
  write_row({"path", "identity", "camera"}, {"x", "y", "w", "h"}, "sample");
  for (Index i = 0; i < std::ssize(samples); ++i) {
    if (wanted && !wanted(i)) continue;
    const Sample& sample = samples[i];
    write_row({sample.path, sample.identity, sample.camera}, box_cells(sample.box), sample.pairing);
  }
}

std::string skipped_csv(std::span<const Sample> samples, const std::map<Index, std::string>& unreadable) {
  std::string text;
  const bool boxes = has_boxes(samples);
  const auto append = [&](std::vector<std::string_view> cells, const std::array<std::string, 4>& box) {
    if (boxes) cells.insert(cells.end(), box.begin(), box.end());
    append_csv_row(text, cells);
  };
  if (!unreadable.empty()) append({"path", "reason"}, {"x", "y", "w", "h"});
  for (const auto& [row, message] : unreadable) {
    const Sample& sample = samples[row];
    std::string_view reason = message;
    for (const std::string& start : {row_name(sample) + ": ", sample.path + ": "}) {
      if (reason.starts_with(start)) reason.remove_prefix(start.size());
    }
    append({sample.path, reason}, box_cells(sample.box));
  }
  return text;
}

std::vector<Sample> read_manifest(const std::string& file) {
  std::vector<Sample> samples = read_rows(file, true);
  const std::string folder = fs::path(absolute_path(file)).parent_path();
  for (Sample& sample : samples) sample.path = resolve_listed_path(folder, std::move(sample.path));
  return samples;
}

std::string resolve_listed_path(const std::string& folder, std::string listed) {
  const auto exists = [](const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
  };
  if (!exists(fs::path(folder) / listed)) {
    listed = std::string(trimmed(listed));
    std::replace(listed.begin(), listed.end(), '\\', '/');
    // A list made by `find` or a script often counts from where it was made, and is used from there.
    if (!exists(fs::path(folder) / listed) && exists(listed)) return absolute_path(listed);
  }
  return absolute_path(fs::path(folder) / listed);
}

}  // namespace gaussid
