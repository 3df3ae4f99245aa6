#pragma once

// Lists of images as CSV: the columns path, identity, camera and split.

#include "gaussid/dataset.h"

namespace gaussid {

/// Paths stay as they are written. A split column becomes the samples' roles.
std::vector<Sample> read_labels(const std::string& file);

/// As read_labels, but every row must name an image, and relative paths start at the file's folder.
std::vector<Sample> read_manifest(const std::string& file);

/// Where a path that is written in a list leads, from that folder. Backslashes count as slashes.
std::string resolve_listed_path(const std::string& folder, std::string listed);

}  // namespace gaussid
