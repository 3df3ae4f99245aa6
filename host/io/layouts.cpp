#include "host/io/layouts.h"

#include <fmt/format.h>

#include <set>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/io/file.h"
#include "host/io/mat.h"
#include "host/io/text_file.h"

namespace gaussid {
namespace {

std::optional<std::string> find_entry(const std::string& folder, const std::vector<std::string>& entries,
                                      std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const std::string& entry : entries) {
      if (entry.size() == name.size() && lowercase(entry) == name) return fmt::format("{}/{}", folder, entry);
    }
  }
  return std::nullopt;
}

Dataset split_dataset(const Folder& folder, std::string layout, std::string protocol) {
  return {.name = folder.path, .layout = std::move(layout), .protocol = std::move(protocol), .images = image_files()};
}

struct Part {
  std::optional<std::string> folder;
  int roles;
};

/// Adds the parts in natural order, as a plain folder would be read.
void add_parts(Dataset& dataset, std::vector<Part> parts) {
  std::erase_if(parts, [](const Part& part) { return !part.folder; });
  std::sort(parts.begin(), parts.end(),
            [](const Part& a, const Part& b) { return natural_less(*a.folder, *b.folder); });
  for (const Part& part : parts) {
    for (Sample& sample : label_images(*part.folder, list_images(*part.folder)).samples) {
      sample.roles = static_cast<char>(part.roles);
      dataset.samples.push_back(std::move(sample));
    }
  }
}

std::optional<Dataset> open_market(const Folder& folder, const DatasetOptions& options) {
  const auto train = folder.subfolder({"bounding_box_train", "image_train", "train"});
  const auto query = folder.subfolder({"query", "image_query", "probe"});
  const auto gallery = folder.subfolder({"bounding_box_test", "image_test", "gallery", "test"});
  if (!train || !query || !gallery) return std::nullopt;
  const bool distractors = choose_protocol(options, folder.path, {"standard", "500k"}) == "500k";
  const auto extra = distractors ? folder.subfolder({"images", "distractors_500k"}) : std::nullopt;
  if (distractors && !extra)
    throw Error(folder.path + ": --protocol 500k needs the distractors, in images/ beside query/");
  Dataset dataset =
      split_dataset(folder, "Market-1501", distractors ? "its own split, with 500k distractors" : "its own split");
  add_parts(dataset, {{train, kTrain},
                      {query, kQuery},
                      {gallery, kGallery},
                      {options.multi_query ? folder.subfolder({"gt_bbox"}) : std::nullopt, kQueryPool}});
  if (extra) {
    for (std::string& path : list_images(*extra)) dataset.samples.push_back({std::move(path), "0", "0", {kGallery}});
  }
  return dataset;
}

/// The numbers in a name such as 0001_2_25004.jpeg, up to the first field that is not one.
std::vector<Index> leading_numbers(std::string_view name) {
  std::vector<Index> numbers;
  while (const std::optional<Index> number = take_number(name)) {
    numbers.push_back(*number);
    if (!name.starts_with('_')) break;
    name.remove_prefix(1);
  }
  return numbers;
}

std::optional<Dataset> open_msmt17(const Folder& folder) {
  const auto train = folder.subfolder({"train", "mask_train_v2"}), test = folder.subfolder({"test", "mask_test_v2"});
  if (!train || !test || !folder.file("list_train.txt")) return std::nullopt;
  Dataset dataset = split_dataset(folder, "MSMT17", "its own split, without the validation images");
  const auto add = [&](const char* name, const std::string& images, Role role) {
    const std::string list = fmt::format("{}/list_{}.txt", folder.path, name);
    const Index before = dataset.size();
    for_each_line(read_text(list), [&](std::string_view line, Index number) {
      const std::string_view entry = trimmed(line);
      std::string path(trimmed(entry.substr(0, entry.find_last_of(" \t"))));
      std::replace(path.begin(), path.end(), '\\', '/');
      const std::optional<Index> identity = whole_number(trimmed(entry.substr(path.size())));
      const std::vector<Index> fields = leading_numbers(file_name(path));
      if (!identity || fields.size() < 3) {
        throw Error(fmt::format("{}, line {}: '{}' is not like '0000/0000_000_01_0303morning_0015_0.jpg 0'", list,
                                number, entry));
      }
      // Training and test identities are both numbered from 0.
      dataset.samples.push_back({fmt::format("{}/{}", images, path),
                                 fmt::format("{}{}", role == kTrain ? "train-" : "", *identity),
                                 std::to_string(fields[2]),
                                 {static_cast<char>(role)}});
    });
    if (dataset.size() == before) throw Error(list + ": it lists no images; unpack it again");
  };
  add("train", *train, kTrain);
  add("query", *test, kQuery);
  add("gallery", *test, kGallery);
  return dataset;
}

Dataset open_grid(const Folder& folder, const std::string& probe, const std::string& gallery) {
  const MatValue partitions = MatFile(folder.path + "/features_and_partitions.mat").read("trainIdxAll");
  std::vector<std::set<Index>> training;
  for (Index split = 0; split < partitions.size(); ++split) {
    const std::vector<Index> identities = partitions.cell(split).field(2).whole_numbers();
    training.emplace_back(identities.begin(), identities.end());
  }
  Dataset dataset = split_dataset(folder, "GRID", "its own splits; probe/ and gallery/ are the two views");
  for (const Role role : {kGallery, kQuery}) {
    for (std::string& path : list_images(role == kQuery ? probe : gallery)) {
      const std::vector<Index> fields = leading_numbers(file_name(path));
      if (fields.empty()) throw Error(path + ": GRID's names start with the identity, as in 0001_1_25004.jpeg");
      Sample sample{std::move(path), std::to_string(fields[0]), role == kQuery ? "1" : "2"};
      for (const std::set<Index>& split : training)
        sample.roles += static_cast<char>(split.contains(fields[0]) ? kTrain : role);
      dataset.samples.push_back(std::move(sample));
    }
  }
  return dataset;
}

std::optional<Dataset> open_probe_and_gallery(const Folder& folder) {
  const auto probe = folder.subfolder({"probe", "query"}), gallery = folder.subfolder({"gallery", "bounding_box_test"});
  if (!probe || !gallery) return std::nullopt;
  const std::vector<std::string> names = list_folder(*probe).files;
  const bool grid_names = !names.empty() && leading_numbers(names.front()).size() == 7;
  if (grid_names || folder.file("features_and_partitions.mat")) return open_grid(folder, *probe, *gallery);
  Dataset dataset = split_dataset(folder, "gallery and probe folders", "its own split; the gallery also trains");
  add_parts(dataset, {{gallery, kTrain | kGallery}, {probe, kQuery}, {folder.subfolder({"impostor"}), kQuery}});
  return dataset;
}

std::optional<Dataset> open_train_and_test(const Folder& folder) {
  const auto train = folder.subfolder({"train"}), test = folder.subfolder({"test", "val"});
  if (!train || !test) return std::nullopt;
  Dataset dataset = split_dataset(folder, "train and test folders", "its own split");
  const auto validation = folder.subfolder({"val"});
  add_parts(dataset, {{train, kTrain}, {test, kGallery}, {validation == test ? std::nullopt : validation, 0}});
  return dataset;
}

}  // namespace

std::optional<std::string> Folder::subfolder(std::initializer_list<std::string_view> names) const {
  return find_entry(path, entries.folders, names);
}

std::optional<std::string> Folder::file(std::string_view name) const { return find_entry(path, entries.files, {name}); }

std::string choose_protocol(const DatasetOptions& options, const std::string& dataset,
                            std::initializer_list<std::string_view> protocols) {
  std::string chosen = options.protocol.empty() ? std::string(*protocols.begin()) : lowercase(options.protocol);
  if (std::count(protocols.begin(), protocols.end(), chosen) > 0) return chosen;
  throw Error(
      fmt::format("{} has no protocol '{}'; it has: {}", dataset, options.protocol, fmt::join(protocols, ", ")));
}

std::optional<Dataset> open_known_layout(const Folder& folder, const DatasetOptions& options) {
  if (const auto file = folder.file("cuhk-03.mat")) return open_cuhk03(*file, options);
  if (const auto release = folder.subfolder({"cuhk03_release"})) return open_cuhk03(*release + "/cuhk-03.mat", options);
  if (const auto detected = folder.subfolder({"detected"}), labeled = folder.subfolder({"labeled"});
      detected && labeled) {
    const std::string variant =
        choose_protocol(options, folder.path, {"new-detected", "new-labeled", "detected", "labeled"});
    const std::string path = variant.ends_with("labeled") ? *labeled : *detected;
    if (std::optional<Dataset> dataset = open_market({path, list_folder(path)}, {})) {
      dataset->layout = "CUHK03 in Market-1501's layout";
      dataset->protocol = fmt::format("767/700, {}", file_name(path));
      return dataset;
    }
  }
  if (std::optional<Dataset> dataset = open_market(folder, options)) return dataset;
  std::optional<Dataset> dataset = open_msmt17(folder);
  if (!dataset) dataset = open_probe_and_gallery(folder);
  if (!dataset) dataset = open_train_and_test(folder);
  if (dataset) choose_protocol(options, folder.path, {"standard"});
  return dataset;
}

}  // namespace gaussid
