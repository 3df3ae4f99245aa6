// Between RGB pixels and gray levels. The baseline has no byte shuffles, without which these loops stay scalar.

#include "kernels/math/lane.h"
#include "kernels/simd/entry_points.h"

namespace gaussid::simd::GAUSSID_ISA {

void levels_of_pixels(const std::uint8_t* __restrict rgb, Index count, float* __restrict levels) {
  // Summed in integers, so that a gray pixel keeps its level exactly.
  for (Index i = 0; i < count; ++i) {
    levels[i] = static_cast<float>(299 * rgb[3 * i] + 587 * rgb[3 * i + 1] + 114 * rgb[3 * i + 2]) / 1000;
  }
}

void pixels_of_levels(const float* __restrict levels, Index count, std::uint8_t* __restrict rgb) {
  for (Index i = 0; i < count; ++i) {
    const float level = math::smaller(math::larger(levels[i], 0.0F), 255.0F);
    // Rounds halves up, without lround's call.
    rgb[3 * i] = rgb[3 * i + 1] = rgb[3 * i + 2] = static_cast<std::uint8_t>((static_cast<int>(2 * level) + 1) / 2);
  }
}

bool bytes_of_gray_pixels(const std::uint8_t* __restrict rgb, Index count, std::uint8_t* __restrict bytes) {
  std::uint8_t differences = 0;
  for (Index i = 0; i < count; ++i) {
    bytes[i] = rgb[3 * i];
    differences |= (rgb[3 * i] ^ rgb[3 * i + 1]) | (rgb[3 * i] ^ rgb[3 * i + 2]);
  }
  return differences == 0;
}

}  // namespace gaussid::simd::GAUSSID_ISA
