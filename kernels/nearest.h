#pragma once

#include <limits>

#include "kernels/simd/kernels.h"

namespace gaussid {

/// Writes the positions of the smallest values, ties in order.
inline void find_nearest(std::span<const float> row, std::span<int> nearest) {
  const auto find_below = simd::kernels().find_below;
  float limit = std::numeric_limits<float>::infinity();
  std::size_t found = 0;
  for (Index j = 0; (j += find_below(row.data() + j, std::ssize(row) - j, limit)) < std::ssize(row); ++j) {
    found = std::min(found + 1, nearest.size());
    std::size_t place = found - 1;
    for (; place > 0 && row[nearest[place - 1]] > row[j]; --place) nearest[place] = nearest[place - 1];
    nearest[place] = static_cast<int>(j);
    if (found == nearest.size()) limit = row[nearest.back()];
  }
}

}  // namespace gaussid
