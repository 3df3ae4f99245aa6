#pragma once

// A splits file as it is written, before its paths are looked for.

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace gaussid {

inline constexpr std::array<const char*, 3> kSplitParts = {"train", "query", "gallery"};

struct ListedImage {
  std::string name;  ///< The path with its box, as row_name gives them.
  std::string identity, camera;
};

/// In the order of kSplitParts.
using ListedSplit = std::array<std::vector<ListedImage>, 3>;

/// There is at least one, and each has queries and a gallery. Throws Error, naming the entry at fault.
std::vector<ListedSplit> read_splits(const std::string& file);

/// torchreid saves absolute paths, which lead astray once the dataset has moved. If all paths lie below one folder,
/// from which `is_found` knows the first query, takes the outermost such folder off them all, and returns it.
std::string take_off_root(std::vector<ListedSplit>& splits, const std::function<bool(const std::string&)>& is_found);

}  // namespace gaussid
