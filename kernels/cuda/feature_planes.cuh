#pragma once

// The tuned path from pixels to their features.

#include <bit>

#include "kernels/cuda/threads.cuh"
#include "kernels/math/plan.h"

namespace gaussid::cuda {

/// An image's features are planes of float4: the gradient bins, then the channels of each color space in use. A row has
/// zeros on both sides, as far as patches reach, and its even columns before its odd ones: at the default stride,
/// neighboring patches then read neighboring addresses.
struct FeatureLayout {
  int height, margin, half_row;
  unsigned space_mask;
  int planes;

  GAUSSID_INLINE int row_length() const { return 2 * half_row; }
  GAUSSID_INLINE int plane_length() const { return height * row_length(); }
  GAUSSID_INLINE Index image_length() const { return Index{planes} * plane_length(); }
  /// Where a column, counted from the margin's start, lies in its row.
  GAUSSID_INLINE int place(int column) const { return (column & 1) * half_row + (column >> 1); }
  GAUSSID_INLINE int column_at(int place) const { return place < half_row ? 2 * place : 2 * (place - half_row) + 1; }
};

inline FeatureLayout feature_layout(const math::Plan& plan) {
  const math::Geometry& geometry = plan.geometry;
  const int columns = (geometry.grid_cols - 1) * geometry.stride + geometry.patch;
  unsigned mask = 0;
  for (int b = 0; b < plan.block_count; ++b) mask |= 1U << static_cast<int>(plan.blocks[b].space);
  return {geometry.height, geometry.patch / 2, (columns + 1) / 2, mask, 1 + std::popcount(mask)};
}

/// A thread per place, in `parts` blocks for each image.
static __global__ void pixel_features_kernel(math::Geometry geometry, FeatureLayout layout, unsigned parts,
                                             const std::uint8_t* pixels, const float* linear_levels, float4* features) {
  const unsigned image = blockIdx.x / parts, place = blockIdx.x % parts * kThreads + threadIdx.x;
  const auto y = static_cast<int>(place / layout.row_length());
  if (y >= geometry.height) return;
  const int x = layout.column_at(static_cast<int>(place % layout.row_length())) - layout.margin;
  float4* out = features + image * layout.image_length() + place;
  // The margins take the same stores as their neighbors: on their own, they would write parts of memory sectors.
  const int inside = math::smaller(math::larger(x, 0), geometry.width - 1);
  const auto kept = [&](float4 value) { return x == inside ? value : float4{}; };
  const math::PixelReader<float> reader{pixels + image * geometry.image_bytes(), geometry.height, geometry.width,
                                        linear_levels};
  const math::Color<float> color = reader.color(y, inside);
  float values[math::kOrientations];
  reader.gradient(y, inside, values);
  *out = kept({values[0], values[1], values[2], values[3]});
  math::repeat(math::Fixed<math::kColorSpaces>{}, [&](int space) {
    if ((layout.space_mask >> space & 1U) == 0) return;
    math::color_features(static_cast<ColorSpace>(space), color, values);
    out += layout.plane_length();
    *out = kept({values[0], values[1], values[2], 0});
  });
}

/// One color space of one image.
struct FeaturePlanes {
  const float4* gradient;
  const float4* color;

  __device__ FeaturePlanes at(int offset) const { return {gradient + offset, color + offset}; }

  /// All features but y.
  __device__ void read(int place, float* out) const {
    const float4 bins = __ldg(gradient + place), channels = __ldg(color + place);
    out[0] = bins.x, out[1] = bins.y, out[2] = bins.z, out[3] = bins.w;
    out[4] = channels.x, out[5] = channels.y, out[6] = channels.z;
  }
};

}  // namespace gaussid::cuda
