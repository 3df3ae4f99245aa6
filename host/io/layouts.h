#pragma once

// Folders of images: the benchmarks as they are distributed, and the ways in which users arrange their own.

#include <optional>

#include "gaussid/dataset.h"
#include "host/io/image_files.h"

namespace gaussid {

/// A folder, with what lies directly in it.
struct Folder {
  std::string path;
  FolderEntries entries;

  /// The path of the first of these that it has, in any case.
  std::optional<std::string> subfolder(std::initializer_list<std::string_view> names) const;
  std::optional<std::string> file(std::string_view name) const;
};

/// The folder as a benchmark or a split dataset, if it is one.
std::optional<Dataset> open_known_layout(const Folder& folder, const DatasetOptions& options);

/// Images with labels from names such as 0002_c1…, from camera folders, or from a folder per identity below `root`.
Dataset label_images(const std::string& root, std::vector<std::string> paths);

Dataset open_cuhk03(const std::string& file, const DatasetOptions& options);

/// Whether a file's name is that of CUHK03's.
bool is_cuhk03_file(std::string_view path);

/// Returns the chosen protocol, or the first. Throws Error for one that is not among them.
std::string choose_protocol(const DatasetOptions& options, const std::string& dataset,
                            std::initializer_list<std::string_view> protocols);

}  // namespace gaussid
