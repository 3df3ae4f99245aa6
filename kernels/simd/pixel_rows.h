#pragma once

// Pixel features for a group of half-strips, one per lane, a few rows at a time.

#include "kernels/simd/kernels.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {

/// A pixel holds y, the gradient bins, and three places for each color space.
inline constexpr int kPixelSlots = math::kFirstColorFeature + 3 * math::kColorSpaces;

GAUSSID_INLINE int color_slot(ColorSpace space) { return math::kFirstColorFeature + 3 * static_cast<int>(space); }

class PixelRows {
 public:
  PixelRows(const math::Plan& plan, Arena& arena)
      : geometry_(plan.geometry),
        window_rows_((geometry_.half_rows() - 1) * geometry_.stride + geometry_.patch),
        colors_(arena.take<Ints>(Index{window_rows_ + 2} * geometry_.width)),
        lumas_(arena.take<Floats>(Index{window_rows_ + 2} * (geometry_.width + 2))),
        features_(arena.take<Floats>(Index{geometry_.patch} * geometry_.width * kPixelSlots)) {
    for (int b = 0; b < plan.block_count; ++b) wanted_[static_cast<int>(plan.blocks[b].space)] = true;
  }

  /// Reads the pixels of the half-strips from `first` on, counted through all images. Spare lanes repeat the last.
  GAUSSID_STAGE void load(const DescribeJob& job, Index first) {
    const int width = geometry_.width;
    for (int lane = 0; lane < kLanes; ++lane) {
      const Index half = math::smaller(first + lane, job.images * geometry_.halves() - 1);
      const std::uint8_t* image = job.pixels + half / geometry_.halves() * geometry_.image_bytes();
      top_[lane] =
          static_cast<int>(half % geometry_.halves()) * geometry_.half_rows() * geometry_.stride - geometry_.patch / 2;
      for (int row = 0; row < window_rows_ + 2; ++row) {
        const int y = top_[lane] + row - 1;
        Ints* colors = colors_ + Index{row} * width;
        if (y < 0 || y >= geometry_.height) {
          for (int x = 0; x < width; ++x) colors[x][lane] = 0;
          continue;
        }
        const std::uint8_t* rgb = image + Index{3} * y * width;
        for (int x = 0; x < width; ++x, rgb += 3) colors[x][lane] = rgb[0] | rgb[1] << 8 | rgb[2] << 16;
      }
    }
    for (Index row = 0; row < window_rows_ + 2; ++row) {
      for (int x = 0; x < width; ++x) {
        const Ints color = colors_[row * width + x];
        lumas_[row * (width + 2) + x + 1] = to_floats(math::luma(color & 255, color >> 8 & 255, color >> 16));
      }
    }
    linear_levels_ = job.linear_levels;
    next_row_ = 0;
  }

  /// Makes ready the rows that the patches of a half-strip's grid row cover, and returns the first.
  int advance_to(int grid_row) {
    const int first = grid_row * geometry_.stride;
    for (next_row_ = math::larger(next_row_, first); next_row_ < first + geometry_.patch; ++next_row_) {
      compute(next_row_);
    }
    return first;
  }

  /// kPixelSlots values per pixel, zero in lanes where the row is outside the image.
  Floats* row(int row) const { return features_ + Index{row % geometry_.patch} * geometry_.width * kPixelSlots; }

  /// 1 in the lanes where the row is inside the image, else 0.
  Floats inside(int row) const { return top_ + row >= 0 && top_ + row < geometry_.height ? Floats{} + 1 : Floats{}; }

 private:
  GAUSSID_STAGE void compute(int window_row) const {
    const int width = geometry_.width;
    const Floats present = inside(window_row);
    const Floats position = present * to_floats(top_ + window_row + 1) / static_cast<float>(geometry_.height);
    const Floats* luma = lumas_ + Index{window_row + 1} * (width + 2) + 1;
    Floats* pixel = row(window_row);
    for (int x = 0; x < width; ++x, pixel += kPixelSlots) {
      pixel[0] = position;
      math::oriented_gradient(luma[x + 1] - luma[x - 1], present * (luma[x - width - 2] - luma[x + width + 2]),
                              pixel + 1);
    }
    math::repeat(math::Fixed<math::kColorSpaces>{}, [&](auto space) {
      if (wanted_[space]) compute_colors(static_cast<ColorSpace>(int{space}), window_row, present);
    });
  }

  GAUSSID_INLINE void compute_colors(ColorSpace space, int window_row, Floats present) const {
    const Ints* colors = colors_ + Index{window_row + 1} * geometry_.width;
    Floats* out = row(window_row) + color_slot(space);
    for (int x = 0; x < geometry_.width; ++x, out += kPixelSlots) {
      math::Color<Floats> color{};
      math::repeat(math::Fixed<3>{}, [&](auto channel) {
        const Ints level = colors[x] >> (8 * channel) & 255;
        color.level[channel] = to_floats(level);
        if (space == ColorSpace::lab) color.linear[channel] = look_up(linear_levels_, level);
      });
      Floats features[3];
      math::color_features(space, color, features);
      for (int c = 0; c < 3; ++c) out[c] = present * features[c];
    }
  }

  math::Geometry geometry_;
  int window_rows_;
  Ints* colors_;      ///< The window and a row above and below it.
  Floats* lumas_;     ///< The same, with a zero column on each side.
  Floats* features_;  ///< A ring of as many rows as a patch has.
  bool wanted_[math::kColorSpaces] = {};
  const float* linear_levels_ = nullptr;
  Ints top_{};
  int next_row_ = 0;
};

}  // namespace gaussid::simd::GAUSSID_ISA
