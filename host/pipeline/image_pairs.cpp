#include "host/pipeline/image_pairs.h"

#include <fmt/core.h>

#include <map>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/io/file.h"
#include "host/io/image_files.h"

namespace gaussid {
namespace {

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    return natural_less(a, b) || (!natural_less(b, a) && a < b);
  }
};

/// Paths by name.
using Images = std::map<std::string, std::string, NaturalOrder>;
using Subfolders = std::map<std::string, std::array<Images, 2>, NaturalOrder>;

void add_images(const std::string& folder, int side, Subfolders& subfolders) {
  const std::vector<std::string> paths = list_images(folder);
  if (paths.empty()) throw Error(folder + ": there are no images in this folder");
  for (const std::string& path : paths) {
    const fs::path name = fs::path(path.substr(folder.size() + 1)).replace_extension();
    const auto [known, is_new] = subfolders[name.parent_path()][side].emplace(name, path);
    if (!is_new)
      throw Error(fmt::format("{} and {} differ only in their extensions; rename or remove one", known->second, path));
  }
}

}  // namespace

ImagePairs pair_images(const std::string& visible_folder, const std::string& thermal_folder, const Monitor& monitor) {
  Subfolders subfolders;
  add_images(visible_folder, 0, subfolders);
  add_images(thermal_folder, 1, subfolders);
  ImagePairs result;
  std::vector<Index> by_order;
  for (auto& subfolder : subfolders) {
    Images &visible = subfolder.second[0], &thermal = subfolder.second[1];
    const bool in_order =
        visible.size() == thermal.size() &&
        std::none_of(visible.begin(), visible.end(), [&](const auto& image) { return thermal.contains(image.first); });
    for (const auto& [name, path] : visible) {
      const auto partner = in_order ? thermal.begin() : thermal.find(name);
      if (partner == thermal.end()) {
        result.unpaired.push_back(path);
        continue;
      }
      if (in_order) by_order.push_back(std::ssize(result.pairs));
      result.pairs.push_back({path, partner->second, name});
      thermal.erase(partner);
    }
    for (const auto& image : thermal) result.unpaired.push_back(image.second);
  }
  if (result.pairs.empty()) {
    throw Error(
        fmt::format("no image of {} has a partner in {}, for instance {}; give partners the same subfolder and name",
                    visible_folder, thermal_folder, result.unpaired.front()));
  }
  if (!by_order.empty()) {
    const ImagePair& first = result.pairs[by_order.front()];
    monitor.notice(fmt::format("the names differ, so natural order gives {}, such as {} with {}",
                               counted(std::ssize(by_order), "pair"), first.visible, first.thermal));
  }
  for (const std::string& path : result.unpaired) monitor.notice(path + ": it has no partner, and is left out");
  return result;
}

}  // namespace gaussid
