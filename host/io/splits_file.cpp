// torchreid's splits.json: a list of {"train", "query", "gallery"}, each a list of [path, identity, camera].
// A box is written into the path, as row_name does, so that a reader that knows no boxes cannot take the whole frame.

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "gaussid/dataset.h"
#include "host/core/text.h"
#include "host/io/boxes.h"
#include "host/io/feature_folder.h"
#include "host/io/frames.h"
#include "host/io/image_files.h"
#include "host/io/listed_splits.h"
#include "host/io/manifest.h"
#include "host/io/mot.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

/// In the order of kSplitParts.
constexpr std::array kParts = {&Split::train, &Split::query, &Split::gallery};

Json label_to(const std::string& label) {
  const std::optional<Index> number = whole_number(label);
  return label.empty() ? Json() : number && std::to_string(*number) == label ? Json(*number) : Json(label);
}

/// Finds the row of a dataset that has a listed box, and whose path ends with the listed one or the other way around.
class RowFinder {
 public:
  explicit RowFinder(const Dataset& dataset) : dataset_(dataset) {
    for (Index i = 0; i < dataset.size(); ++i) {
      const Sample& sample = dataset.samples[i];
      by_name_.emplace(file_name(row_name(sample)), i);
      if (sample.box) by_name_.emplace(file_name(sample.path), i);  // For a frame with one box, its path is enough.
    }
  }

  /// The rows that fit, or the one whose path is the same.
  std::vector<Index> candidates(std::string_view name) const {
    std::string listed(name);
    std::replace(listed.begin(), listed.end(), '\\', '/');
    const Sample row = row_named(listed);
    const std::string wanted = '/' + fs::path(row.path).lexically_normal().relative_path().string();
    std::vector<Index> found;
    for (auto [entry, end] = by_name_.equal_range(row_name(std::string(file_name(wanted)), row.box)); entry != end;
         ++entry) {
      const Sample& sample = dataset_.samples[entry->second];
      const std::string path = '/' + fs::path(sample.path).relative_path().string();
      if (path == wanted && sample.box == row.box) return {entry->second};
      if (path.ends_with(wanted) || wanted.ends_with(path)) found.push_back(entry->second);
    }
    return found.empty() && trimmed(name) != name ? candidates(trimmed(name)) : found;
  }

  Index find(const std::string& listed, const std::string& splits) const {
    const std::vector<Index> found = candidates(listed);
    const auto is_first = [&](Index i) {
      return row_name(dataset_.samples[i]) == row_name(dataset_.samples[found[0]]);
    };
    if (!found.empty() && std::all_of(found.begin(), found.end(), is_first)) return found.front();
    throw Error(fmt::format("{}: {} matches {} of {}{}", splits, listed, found.empty() ? "no row" : "several rows",
                            dataset_.name, has_boxes(dataset_.samples) ? "; name a box as 'frame.jpg [x,y,w,h]'" : ""));
  }

 private:
  const Dataset& dataset_;
  std::unordered_multimap<std::string, Index> by_name_;
};

void check_split(const Dataset& dataset, const Split& split, const std::string& name) {
  std::unordered_set<Index> training;
  for (const Member& member : split.train) training.insert(member.sample);
  for (const Member& member : split.query) {
    if (!training.contains(member.sample)) continue;
    throw Error(fmt::format("{} both trains on and queries with {}", name, row_name(dataset.samples[member.sample])));
  }
}

/// Whether the splits name the images in a folder directly.
bool is_image_root(const std::string& folder, const ListedSplit& split) {
  return std::any_of(split[1].begin(), split[1].end(), [&](const ListedImage& query) {
    const Sample row = row_named(query.name);
    if (!row.box && mot_file_of(folder)) return false;
    const std::string path = resolve_listed_path(folder, row.path);
    return fs::is_regular_file(path) && (path.starts_with(folder + '/') || !list_images(folder).empty());
  });
}

}  // namespace

SplitDataset open_with_splits(const std::vector<fs::path>& inputs, const fs::path& file,
                              const DatasetOptions& options) {
  if (inputs.empty()) throw OptionError("there is no input");
  std::vector<ListedSplit> splits = read_splits(file);
  const std::string folder = absolute_path(inputs.front()), &first_query = splits.front()[1].front().name;
  const bool one_folder = inputs.size() == 1 && fs::is_directory(folder) && !is_feature_folder(folder);
  std::string old_root;
  if (one_folder && !first_query.starts_with(folder + '/')) {
    old_root = take_off_root(
        splits, [&](const std::string& rest) { return fs::is_regular_file(fs::path(folder) / row_named(rest).path); });
  }
  const bool direct = one_folder && is_image_root(folder, splits.front());
  SplitDataset result{direct ? Dataset{.name = inputs.front(), .layout = "splits file", .images = image_files()}
                             : open_dataset(inputs, options),
                      {fmt::format("the splits in {}", file.string()), {}}};
  Dataset& dataset = result.dataset;
  const RowFinder finder(dataset);
  if (!direct && finder.candidates(first_query).empty()) {
    old_root = take_off_root(splits, [&](const std::string& rest) { return !finder.candidates(rest).empty(); });
  }
  if (!old_root.empty()) result.protocol.description += fmt::format(", without the {} of their paths", old_root);

  std::unordered_map<std::string_view, Index> by_listed;
  std::unordered_map<std::string, Index> by_path;
  const auto row_of = [&](const ListedImage& image) {
    if (!direct) return finder.find(image.name, file);
    const Sample listed = row_named(image.name);
    Sample sample{resolve_listed_path(folder, listed.path), image.identity, image.camera, {}, listed.box};
    const auto [row, added] = by_path.try_emplace(row_name(sample), dataset.size());
    if (added) dataset.samples.push_back(std::move(sample));
    return row->second;
  };
  for (const ListedSplit& listed : splits) {
    Split& split = result.protocol.splits.emplace_back();
    for (std::size_t part = 0; part < kParts.size(); ++part) {
      for (const ListedImage& image : listed[part]) {
        const auto [known, fresh] = by_listed.try_emplace(image.name);
        if (fresh) known->second = row_of(image);
        (split.*kParts[part]).push_back({known->second, image.identity, image.camera});
      }
    }
    check_split(dataset, split, fmt::format("{}: split {}", file.string(), result.protocol.splits.size()));
  }
  if (direct) dataset.images = decoding_once(dataset.images, dataset.samples);
  return result;
}

void save_splits(const Dataset& dataset, const Protocol& protocol, const fs::path& file) {
  if (fs::exists(file) && !fs::is_empty(file) && read_start(file, 64).find(R"("train")") == std::string::npos) {
    throw Error(file.string() + ": it exists and is not a splits file, so it is left alone; choose another name");
  }
  const std::string root = absolute_path(dataset.name) + '/';
  Json splits = Json::array();
  for (const Split& split : protocol.splits) {
    Json& entry = splits.emplace_back();
    for (std::size_t part = 0; part < kParts.size(); ++part) {
      Json& list = entry[kSplitParts[part]] = Json::array();
      for (const Member& member : split.*kParts[part]) {
        const std::string path = row_name(dataset.samples[member.sample]);
        list.push_back({path.substr(path.starts_with(root) ? root.size() : 0), label_to(member.identity),
                        label_to(member.camera)});
      }
    }
  }
  replace_file(file, to_text(splits, -1));
}

}  // namespace gaussid
