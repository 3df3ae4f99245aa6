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
#include "host/io/manifest.h"
#include "host/io/mot.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

constexpr std::pair<const char*, std::vector<Member> Split::*> kParts[] = {
    {"train", &Split::train}, {"query", &Split::query}, {"gallery", &Split::gallery}};

std::string label_from(const Json& value) {
  if (value.is_string()) return std::string(trimmed(value.get_ref<const std::string&>()));
  if (value.is_null()) return {};
  return value.is_number_integer() ? value.dump() : fmt::format("{}", value.get<double>());
}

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

  Index find(std::string listed, const std::string& splits) const {
    std::replace(listed.begin(), listed.end(), '\\', '/');
    const Sample row = row_named(listed);
    const std::string wanted = '/' + fs::path(row.path).lexically_normal().relative_path().string();
    std::vector<Index> found;
    for (auto [entry, end] = by_name_.equal_range(row_name(std::string(file_name(wanted)), row.box)); entry != end;
         ++entry) {
      const Sample& sample = dataset_.samples[entry->second];
      const std::string path = '/' + fs::path(sample.path).relative_path().string();
      if (path == wanted && sample.box == row.box) return entry->second;
      if (path.ends_with(wanted) || wanted.ends_with(path)) found.push_back(entry->second);
    }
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

/// An entry's path, with the box that may also follow its camera as [x, y, w, h].
std::string name_in(const Json& entry) {
  if (entry.size() < 4 || !entry.at(3).is_array()) return entry.at(0);
  const Json& box = entry.at(3);
  return row_name(entry.at(0), rounded_box(box.at(0), box.at(1), box.at(2), box.at(3)));
}

void check_split(const Dataset& dataset, const Split& split, const std::string& name) {
  if (split.query.empty() || split.gallery.empty()) throw Error(name + " has no queries, or no gallery");
  std::unordered_set<Index> training;
  for (const Member& member : split.train) training.insert(member.sample);
  for (const Member& member : split.query) {
    if (!training.contains(member.sample)) continue;
    throw Error(fmt::format("{} both trains on and queries with {}", name, row_name(dataset.samples[member.sample])));
  }
}

/// Whether the inputs are one folder whose images the splits file can name directly.
bool is_image_root(const std::vector<fs::path>& inputs, const Json& splits) {
  if (inputs.size() != 1 || !fs::is_directory(inputs.front()) || is_feature_folder(inputs.front())) return false;
  const std::string folder = absolute_path(inputs.front());
  const Json& queries = splits.at(0).at("query");
  return std::any_of(queries.begin(), queries.end(), [&](const Json& entry) {
    const Sample row = row_named(name_in(entry));
    if (!row.box && mot_file_of(folder)) return false;
    const std::string path = resolve_listed_path(folder, row.path);
    return fs::is_regular_file(path) && (path.starts_with(folder + '/') || !list_images(folder).empty());
  });
}

}  // namespace

SplitDataset open_with_splits(const std::vector<fs::path>& inputs, const fs::path& file,
                              const DatasetOptions& options) {
  return reading_json(file, [&] {
    Json splits = Json::parse(read_file(file), nullptr, true, /*ignore_comments=*/true);
    if (splits.is_object()) splits = Json::array({splits});
    const bool direct = is_image_root(inputs, splits);
    SplitDataset result{direct ? Dataset{.name = inputs.front(), .layout = "splits file", .images = image_files()}
                               : open_dataset(inputs, options),
                        {fmt::format("the splits in {}", file.string()), {}}};
    Dataset& dataset = result.dataset;
    const RowFinder finder(dataset);
    const std::string folder = absolute_path(inputs.front());
    std::unordered_map<std::string, Index> by_listed, by_path;
    const auto member_from = [&](const Json& entry) {
      Member member{0, label_from(entry.at(1)), entry.size() > 2 ? label_from(entry.at(2)) : ""};
      const auto [known, fresh] = by_listed.try_emplace(name_in(entry));
      if (fresh && direct) {
        const Sample listed = row_named(known->first);
        Sample sample{resolve_listed_path(folder, listed.path), member.identity, member.camera, {}, listed.box};
        const auto [row, added] = by_path.try_emplace(row_name(sample), dataset.size());
        if (added) dataset.samples.push_back(std::move(sample));
        known->second = row->second;
      } else if (fresh) {
        known->second = finder.find(known->first, file);
      }
      member.sample = known->second;
      return member;
    };
    for (const Json& listed : splits) {
      Split& split = result.protocol.splits.emplace_back();
      for (const auto& [name, part] : kParts) {
        for (const Json& entry : listed.at(name)) (split.*part).push_back(member_from(entry));
      }
      check_split(dataset, split, fmt::format("{}: split {}", file.string(), result.protocol.splits.size()));
    }
    if (direct) dataset.images = decoding_once(dataset.images, dataset.samples);
    return result;
  });
}

void save_splits(const Dataset& dataset, const Protocol& protocol, const fs::path& file) {
  if (fs::exists(file) && !fs::is_empty(file) && read_start(file, 64).find(R"("train")") == std::string::npos) {
    throw Error(file.string() + ": it exists and is not a splits file, so it is left alone; choose another name");
  }
  const std::string root = absolute_path(dataset.name) + '/';
  Json splits = Json::array();
  for (const Split& split : protocol.splits) {
    Json& entry = splits.emplace_back();
    for (const auto& [name, part] : kParts) {
      entry[name] = Json::array();
      for (const Member& member : split.*part) {
        const std::string path = row_name(dataset.samples[member.sample]);
        entry[name].push_back({path.substr(path.starts_with(root) ? root.size() : 0), label_to(member.identity),
                               label_to(member.camera)});
      }
    }
  }
  replace_file(file, to_text(splits, -1));
}

}  // namespace gaussid
