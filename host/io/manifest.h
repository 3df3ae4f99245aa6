#pragma once

// Lists of images as CSV: the columns path, identity, camera, split and sample, and those of a box.

#include <functional>
#include <map>

#include "gaussid/dataset.h"

namespace gaussid {

/// Paths stay as they are written. A split column becomes the samples' roles.
std::vector<Sample> read_labels(const std::string& file);

/// Hands `write` the lines of the CSV that read_labels reads back, without roles. The box and sample columns are there
/// only if some sample needs them. If `wanted` is given, it tells by position which samples get a line.
void write_labels(std::span<const Sample> samples, const std::function<void(std::string_view line)>& write,
                  const std::function<bool(Index)>& wanted = {});

/// The lines of skipped.csv for those rows and their messages. Empty if there are none.
std::string skipped_csv(std::span<const Sample> samples, const std::map<Index, std::string>& unreadable);

/// As read_labels, but every row must name an image, and relative paths start at the file's folder.
std::vector<Sample> read_manifest(const std::string& file);

/// Throws Error for a label such as #N/A: as text, all such rows would be one person. `remedy` says how to leave one
/// out.
void refuse_missing_marks(const Sample& sample, std::string_view remedy);

/// Where a path that is written in a list leads, from that folder. Backslashes count as slashes.
std::string resolve_listed_path(const std::string& folder, std::string listed);

}  // namespace gaussid
