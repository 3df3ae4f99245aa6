#pragma once

#include <string>
#include <vector>

#include "gaussid/dataset.h"

namespace gaussid {

std::shared_ptr<const ImageSource> image_files();

/// Whether the file has an image's extension or first bytes.
bool is_image(const std::string& path);

/// The images in and below a folder, in natural order: files with an image's extension or an image's first bytes.
/// Hidden files are passed over, and symbolic links are followed but for loops.
std::vector<std::string> list_images(const std::string& folder);

/// The names in a folder, in natural order, without hidden ones.
struct FolderEntries {
  std::vector<std::string> folders, files;
};

FolderEntries list_folder(const std::string& folder);

/// In lower case, with its dot.
std::string extension_of(std::string_view path);

}  // namespace gaussid
