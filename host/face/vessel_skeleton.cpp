#include <array>
#include <bit>
#include <cmath>

#include "host/face/vessel_stages.h"

namespace gaussid::vessels {
namespace {

/// The offsets of the eight neighbors, counterclockwise from the east.
using Ring = std::array<Index, 8>;

Ring ring_offsets(Index cols) { return {1, 1 - cols, -cols, -1 - cols, -1, cols - 1, cols, cols + 1}; }

/// A bit for each neighbor that is set.
unsigned ring_at(const std::uint8_t* pixel, const Ring& offsets) {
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

using Pixels = std::vector<std::uint8_t*>;

/// `pixels` are those that are set, before and after.
void thin(Pixels& pixels, const Ring& offsets) {
  Pixels removed;
  do {
    for (const int turn : {0, 4}) {
      removed.clear();
      for (std::uint8_t* pixel : pixels) {
        if (kRemovable[std::rotr(static_cast<std::uint8_t>(ring_at(pixel, offsets)), turn)]) removed.push_back(pixel);
      }
      for (std::uint8_t* pixel : removed) *pixel = 0;
    }
  } while (std::erase_if(pixels, [](const std::uint8_t* pixel) { return *pixel == 0; }) > 0);
}

/// Clears the lines that run from a free end for only a few pixels: thinning grows one toward every bump of a shape.
void clear_spurs(const Pixels& pixels, const Ring& offsets) {
  constexpr std::size_t kLongestSpur = 2;
  Pixels spurs;
  for (std::uint8_t* end : pixels) {
    if (std::popcount(ring_at(end, offsets)) > 1) continue;
    Pixels line;
    unsigned back = 0;
    for (std::uint8_t* pixel = end; line.size() <= kLongestSpur;) {
      const unsigned onward = ring_at(pixel, offsets) & ~back;
      if (std::popcount(onward) <= 1) line.push_back(pixel);
      if (std::popcount(onward) != 1) break;
      pixel += offsets[std::countr_zero(onward)];
      back = std::rotr(static_cast<std::uint8_t>(onward), 4);
    }
    if (line.size() <= kLongestSpur) spurs.insert(spurs.end(), line.begin(), line.end());
  }
  for (std::uint8_t* pixel : spurs) *pixel = 0;
}

/// The centroid of the top-hat around a pixel. Thinning leaves the junction of wide lines a little way down one.
Minutia centered(ConstFloatRows top_hat, Index x, Index y) {
  constexpr Index kReach = 5;
  float total = 0, sum_x = 0, sum_y = 0;
  for (Index row = std::max<Index>(y - kReach, 0); row <= std::min(y + kReach, top_hat.rows() - 1); ++row) {
    for (Index col = std::max<Index>(x - kReach, 0); col <= std::min(x + kReach, top_hat.cols() - 1); ++col) {
      if ((row - y) * (row - y) + (col - x) * (col - x) > kReach * kReach) continue;
      total += top_hat(row, col);
      sum_x += top_hat(row, col) * static_cast<float>(col);
      sum_y += top_hat(row, col) * static_cast<float>(row);
    }
  }
  return {sum_x / total, sum_y / total};
}

/// Toward the warmer side of the pixel's surroundings. Unlike a branch's direction, it survives a missed branch.
float direction_at(ConstFloatRows levels, Index x, Index y) {
  constexpr Index kReach = 26, kStep = 2;
  float toward_x = 0, toward_y = 0;
  for (Index dy = -kReach; dy <= kReach; dy += kStep) {
    const std::span<const float> row = levels.row(std::clamp<Index>(y + dy, 0, levels.rows() - 1));
    for (Index dx = -kReach; dx <= kReach; dx += kStep) {
      const Index weight = std::max<Index>(kReach * kReach - dx * dx - dy * dy, 0);
      const float weighted = row[std::clamp<Index>(x + dx, 0, levels.cols() - 1)] * static_cast<float>(weight);
      toward_x += weighted * static_cast<float>(dx);
      toward_y += weighted * static_cast<float>(dy);
    }
  }
  return std::atan2(toward_y, toward_x);
}

}  // namespace

Mask skeleton_of(const Mask& shapes) {
  Mask skeleton = Mask::copy_of(shapes);
  const Ring offsets = ring_offsets(skeleton.cols());
  Pixels pixels;
  for (std::uint8_t& pixel : std::span(skeleton.data(), skeleton.rows() * skeleton.cols())) {
    if (pixel != 0) pixels.push_back(&pixel);
  }
  thin(pixels, offsets);
  clear_spurs(pixels, offsets);
  thin(pixels, offsets);
  return skeleton;
}

std::vector<Minutia> find_minutiae(const Mask& skeleton, ConstFloatRows top_hat, ConstFloatRows levels, Index most) {
  // Several touching pixels of one junction have more than two neighbors.
  constexpr float kSameJunction = 3;
  const Index cols = skeleton.cols();
  const Ring offsets = ring_offsets(cols);
  std::vector<Index> junctions;
  for (Index i = 0; i < skeleton.rows() * cols; ++i) {
    if (skeleton.data()[i] != 0 && std::popcount(ring_at(skeleton.data() + i, offsets)) > 2) junctions.push_back(i);
  }
  std::stable_sort(junctions.begin(), junctions.end(),
                   [&](Index a, Index b) { return top_hat(a / cols, a % cols) > top_hat(b / cols, b % cols); });
  std::vector<Minutia> minutiae;
  for (const Index i : junctions) {
    if (std::ssize(minutiae) == most) break;
    const Minutia center = centered(top_hat, i % cols, i / cols);
    const float x = center.x, y = center.y;
    const bool known = std::any_of(minutiae.begin(), minutiae.end(), [&](const Minutia& other) {
      return (other.x - x) * (other.x - x) + (other.y - y) * (other.y - y) <= kSameJunction * kSameJunction;
    });
    if (!known) minutiae.push_back({x, y, direction_at(levels, std::lround(x), std::lround(y))});
  }
  return minutiae;
}

}  // namespace gaussid::vessels
