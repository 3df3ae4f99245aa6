#pragma once

#include <string>
#include <vector>

#include "gaussid/compute.h"

namespace gaussid {

struct ImagePair {
  std::string visible, thermal;
  std::string name;  ///< The visible image's path within its folder, without the extension.
};

struct ImagePairs {
  std::vector<ImagePair> pairs;
  std::vector<std::string> unpaired;
};

/// Pairs by name. Two subfolders that share no name but hold equally many images pair in natural order.
ImagePairs pair_images(const std::string& visible_folder, const std::string& thermal_folder, const Monitor& monitor);

}  // namespace gaussid
