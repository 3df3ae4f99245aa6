#include <array>
#include <bit>
#include <cmath>

#include "host/face/vessel_stages.h"

namespace gaussid::vessels {
namespace {

/// The offsets of the eight neighbors, counterclockwise from the east.
std::array<Index, 8> ring_offsets(Index cols) { return {1, 1 - cols, -cols, -1 - cols, -1, cols - 1, cols, cols + 1}; }

/// A bit for each neighbor that is set.
unsigned ring_at(const std::uint8_t* pixel, const std::array<Index, 8>& offsets) {
  unsigned ring = 0;
  for (unsigned i = 0; i < 8; ++i) ring |= unsigned{pixel[offsets[i]]} << i;
  return ring;
}

/// Guo and Hall's (1989) rule for the first of the two passes. The second is the same, half a turn on.
constexpr std::array<bool, 256> kRemovable = [] {
  std::array<bool, 256> table{};
  for (unsigned ring = 0; ring < table.size(); ++ring) {
    const auto at = [&](unsigned i) { return (ring >> i % 8 & 1U) != 0; };
    int crossings = 0, before = 0, after = 0;
    for (unsigned i = 0; i < 8; i += 2) {
      crossings += static_cast<int>(!at(i) && (at(i + 1) || at(i + 2)));
      before += static_cast<int>(at(i) || at(i + 1));
      after += static_cast<int>(at(i + 1) || at(i + 2));
    }
    const int pairs = std::min(before, after);
    table[ring] = crossings == 1 && (pairs == 2 || pairs == 3) && !((at(1) || at(2) || !at(7)) && at(0));
  }
  return table;
}();

/// Toward the warmer side of the pixel's surroundings.
float direction_at(ConstFloatRows levels, Index x, Index y) {
  constexpr Index kReach = 10;
  float toward_x = 0, toward_y = 0;
  for (Index dy = -kReach; dy <= kReach; ++dy) {
    for (Index dx = -kReach; dx <= kReach; ++dx) {
      const float level =
          levels(std::clamp<Index>(y + dy, 0, levels.rows() - 1), std::clamp<Index>(x + dx, 0, levels.cols() - 1));
      const Index weight = std::max<Index>(kReach * kReach - dx * dx - dy * dy, 0);
      toward_x += level * static_cast<float>(weight * dx);
      toward_y += level * static_cast<float>(weight * dy);
    }
  }
  return std::atan2(toward_y, toward_x);
}

}  // namespace

Mask thinned(const Mask& shapes) {
  Mask skeleton = Mask::copy_of(shapes);
  const auto offsets = ring_offsets(skeleton.cols());
  std::vector<std::uint8_t*> remaining, removed;
  for (std::uint8_t& pixel : std::span(skeleton.data(), skeleton.rows() * skeleton.cols())) {
    if (pixel != 0) remaining.push_back(&pixel);
  }
  do {
    for (const int turn : {0, 4}) {
      removed.clear();
      for (std::uint8_t* pixel : remaining) {
        if (kRemovable[std::rotr(static_cast<std::uint8_t>(ring_at(pixel, offsets)), turn)]) removed.push_back(pixel);
      }
      for (std::uint8_t* pixel : removed) *pixel = 0;
    }
  } while (std::erase_if(remaining, [](const std::uint8_t* pixel) { return *pixel == 0; }) > 0);
  return skeleton;
}

std::vector<Minutia> find_minutiae(const Mask& skeleton, ConstFloatRows top_hat, ConstFloatRows levels) {
  const Index cols = skeleton.cols();
  const auto offsets = ring_offsets(cols);
  std::vector<Index> junctions;
  for (Index i = 0; i < skeleton.rows() * cols; ++i) {
    if (skeleton.data()[i] != 0 && std::popcount(ring_at(skeleton.data() + i, offsets)) > 2) junctions.push_back(i);
  }
  std::stable_sort(junctions.begin(), junctions.end(),
                   [&](Index a, Index b) { return top_hat(a / cols, a % cols) > top_hat(b / cols, b % cols); });
  std::vector<Minutia> minutiae;
  for (const Index i : junctions) {
    const Index row = i / cols, col = i % cols;
    const auto x = static_cast<float>(col), y = static_cast<float>(row);
    const auto is_near = [&](const Minutia& other) { return std::hypot(other.x - x, other.y - y) < 3; };
    if (std::none_of(minutiae.begin(), minutiae.end(), is_near))
      minutiae.push_back({x, y, direction_at(levels, col, row)});
  }
  return minutiae;
}

}  // namespace gaussid::vessels
