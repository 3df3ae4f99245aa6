#include <fmt/format.h>

#include <algorithm>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/io/derived_rows.h"
#include "host/io/feature_folder.h"
#include "host/io/foreign_features.h"
#include "host/io/frames.h"
#include "host/io/kinds.h"
#include "host/io/layouts.h"
#include "host/io/manifest.h"
#include "host/io/mot.h"

namespace gaussid {
namespace {

using Parts = std::vector<StoredFeatures>;

// Archives often unpack into a folder or two of their own.
constexpr int kWrapperDepth = 3;

/// A braced list would copy every sample.
Parts only(StoredFeatures part) {
  Parts parts;
  parts.push_back(std::move(part));
  return parts;
}

std::vector<std::string> matrix_files_in(const Folder& folder) {
  std::vector<std::string> files;
  for (const std::string& name : folder.entries.files) {
    if (is_matrix_file(name)) files.push_back(fmt::format("{}/{}", folder.path, name));
  }
  return files;
}

/// Feature folders side by side, such as the shards of a job.
Parts open_feature_folders_in(const Folder& folder) {
  Parts parts;
  for (const std::string& name : folder.entries.folders) {
    const std::string path = fmt::format("{}/{}", folder.path, name);
    if (is_feature_folder(path)) parts.push_back(open_feature_folder(path));
  }
  return parts;
}

/// The folder as one MOT sequence, or as a folder of nothing but sequences.
Parts open_sequences(const Folder& folder) {
  if (const auto file = mot_file_of(folder.path)) return only({open_mot_file(*file)});
  std::vector<std::string> files;
  for (const std::string& name : folder.entries.folders) {
    const auto file = mot_file_of(fmt::format("{}/{}", folder.path, name));
    if (!file) return {};
    files.push_back(*file);
  }
  Parts parts;
  for (const std::string& file : files) parts.push_back({open_mot_file(file)});
  return parts;
}

Parts open_folder(const std::string& path, const DatasetOptions& options) {
  if (is_feature_folder(path)) return only(open_feature_folder(path));
  const Folder top{path, list_folder(path)};
  if (top.file("features.npy") && top.file("images.csv")) {
    return only({open_foreign_features(matrix_files_in(top), options.labels)});
  }
  Folder folder = top;
  for (int depth = 0; depth <= kWrapperDepth; ++depth) {
    if (Parts parts = open_sequences(folder); !parts.empty()) return parts;
    if (const auto train = folder.subfolder({"train"});
        train && !open_sequences({*train, list_folder(*train)}).empty()) {
      throw Error(fmt::format("{} holds MOT sequences in several parts; pass one part, such as {}", path, *train));
    }
    if (std::optional<Dataset> dataset = open_known_layout(folder, options)) return only({std::move(*dataset)});
    if (folder.entries.folders.size() != 1) break;
    folder.path += '/' + folder.entries.folders.front();
    folder.entries = list_folder(folder.path);
  }
  choose_protocol(options, path, {"standard"});
  if (Dataset dataset = label_images(path, list_images(path)); dataset.size() > 0) return only({std::move(dataset)});
  if (const auto files = matrix_files_in(top); !files.empty())
    return only({open_foreign_features(files, options.labels)});
  if (Parts parts = open_feature_folders_in(top); !parts.empty()) return parts;
  if (has_unfinished_extraction(path)) throw Error(path + ": its extraction has not finished; run that command again");
  throw Error(path + ": there are no images or features in this folder");
}

Parts open_one(const std::string& path, const DatasetOptions& options) {
  if (!fs::exists(path)) throw Error(path + ": there is no such file or folder");
  if (fs::is_directory(path)) return open_folder(path, options);
  if (is_cuhk03_file(path)) return only({open_cuhk03(path, options)});
  const std::string extension = extension_of(path);
  if (extension != ".csv" && extension != ".tsv" && extension != ".txt") {
    return only({label_images(fs::path(path).parent_path(), {path})});
  }
  if (is_mot_file(path)) return only({open_mot_file(path)});
  Dataset dataset{.layout = "CSV list", .samples = read_manifest(path), .images = image_files()};
  if (dataset.own_splits() > 0) dataset.protocol = "the split column";
  return only({std::move(dataset)});
}

/// Puts the shards of each job in order, in the place of the first. Throws Error unless each is there once.
void order_shards(Parts& parts) {
  for (auto first = parts.begin(); first != parts.end();) {
    const ShardInfo place = first->place;
    if (place.shard.count == 1) {
      ++first;
      continue;
    }
    const auto end = std::stable_partition(first, parts.end(), [&](const StoredFeatures& part) {
      return part.place.job == place.job && part.place.shard.count == place.shard.count;
    });
    std::sort(first, end, [](const auto& a, const auto& b) { return a.place.shard.index < b.place.shard.index; });
    for (int index = 0; index < std::max<Index>(place.shard.count, end - first); ++index) {
      const bool present = index < end - first;
      if (present && first[index].place.shard.index == index) continue;
      if (present && first[index].place.shard.index < index) {
        throw Error(
            fmt::format("{} and {} are the same shard", first[index - 1].dataset.name, first[index].dataset.name));
      }
      throw Error(
          fmt::format("{} is one of {} shards, and shard {}/{} of the same images is missing; pass all of them, "
                      "or the folder that holds them",
                      first->dataset.name, place.shard.count, index, place.shard.count));
    }
    first = end;
  }
}

Dataset join(Parts parts) {
  Dataset all = std::move(parts.front().dataset);
  std::vector<SharedRows> rows{all.features};
  bool same_splits = true;
  for (StoredFeatures& stored : std::span(parts).subspan(1)) {
    Dataset& part = stored.dataset;
    if (part.images != all.images) {
      throw Error(fmt::format("{} and {} cannot be one input; extract each, and pass the feature folders", all.name,
                              part.name));
    }
    if (part.features) require_same_kind(all.kind, all.name, part.kind, part.name);
    same_splits = same_splits && part.protocol == all.protocol && part.own_splits() == all.own_splits();
    if (part.layout != all.layout) all.layout = "several inputs";
    all.skipped += part.skipped;
    all.samples.insert(all.samples.end(), std::move_iterator(part.samples.begin()),
                       std::move_iterator(part.samples.end()));
    rows.push_back(part.features);
  }
  if (all.features) all.features = stacked(std::move(rows));
  if (!same_splits) {
    all.protocol.clear();
    for (Sample& sample : all.samples) sample.roles.clear();
  }
  return all;
}

}  // namespace

Dataset open_dataset(const std::vector<fs::path>& inputs, const DatasetOptions& options) {
  if (inputs.empty()) throw OptionError("there is no input");
  const auto is_block = [](const fs::path& input) {
    return is_matrix_file(input) && !is_cuhk03_file(input.native()) && !fs::is_directory(input);
  };
  const auto is_table = [](const fs::path& input) { return extension_of(input.native()) == ".csv"; };
  if (std::any_of(inputs.begin(), inputs.end(), is_block)) {
    std::vector<std::string> blocks;
    std::string labels = options.labels;
    for (const fs::path& input : inputs) {
      if (!is_block(input) && !(labels.empty() && is_table(input))) {
        throw Error(input.string() + ": beside .npy or .mat files, the only other input can be one CSV of labels");
      }
      (is_block(input) ? blocks.emplace_back() : labels) = input;
    }
    return open_foreign_features(blocks, labels);
  }
  Parts parts;
  for (const fs::path& input : inputs) {
    Parts found = open_one(absolute_path(input), options);
    if (found.size() == 1) found.front().dataset.name = input;
    parts.insert(parts.end(), std::move_iterator(found.begin()), std::move_iterator(found.end()));
  }
  if (!options.partial_shards) order_shards(parts);
  std::vector<Dataset*> sequences;
  for (StoredFeatures& part : parts) {
    if (part.dataset.layout.starts_with(kMotLayout)) sequences.push_back(&part.dataset);
  }
  label_sequences_apart(sequences);
  Dataset dataset = join(std::move(parts));
  dataset.name = inputs.front();
  dataset.images = decoding_once(dataset.images, dataset.samples);
  if (!options.labels.empty() && dataset.layout != "foreign features") {
    throw OptionError("--labels goes with .npy or .mat files; to label images, pass the CSV that lists them");
  }
  return dataset;
}

}  // namespace gaussid
