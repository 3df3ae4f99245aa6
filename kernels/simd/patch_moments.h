#pragma once

// A patch's mean and covariance in all color spaces at once, which share the terms of y and the gradient.

#include "kernels/simd/pixel_rows.h"

namespace gaussid::simd::GAUSSID_ISA {

inline constexpr int kSharedTerms = math::triangle(math::kFirstColorFeature);
inline constexpr int kColorTerms = math::triangle(math::kMaxPixelFeatures) - kSharedTerms;

struct PatchMoments {
  Floats count;
  Floats mean[kPixelSlots];
  Floats shared[kSharedTerms];                    ///< The start of every color space's covariance,
  Floats color[math::kColorSpaces][kColorTerms];  ///< and the rest of each.
};

class PatchMeasurer {
 public:
  PatchMeasurer(const math::Plan& plan, Arena& arena)
      : plan_(plan),
        centered_(arena.take<Floats>(Index{plan.geometry.patch} * plan.geometry.patch * kPixelSlots)),
        rows_(arena.take<Row>(plan.geometry.patch)) {}

  void start_row(const PixelRows& pixels, int first_row) {
    height_ = Floats{};
    for (int y = 0; y < plan_.geometry.patch; ++y) {
      rows_[y] = {pixels.inside(first_row + y), pixels.row(first_row + y)};
      height_ += rows_[y].inside;
    }
  }

  GAUSSID_STAGE void measure(int grid_col, PatchMoments& out) const {
    const math::Extent cols = plan_.geometry.patch_cols(grid_col);
    const int pixels = plan_.geometry.patch * (cols.end - cols.begin);
    out.count = height_ * static_cast<float>(cols.end - cols.begin);
    center(cols, 0, out);
    center(cols, kGroup, out);

    const Floats scale = math::reciprocal(out.count - 1);
    const auto feature = [&](int slot, int pixel) { return centered_[pixel * kPixelSlots + slot]; };
    sum_products<math::kFirstColorFeature, math::kFirstColorFeature, true>(
        pixels, feature, feature, [&](int i, int j, Floats sum) { out.shared[math::lower(i, j)] = sum * scale; });
    for (int b = 0; b < plan_.block_count && plan_.blocks[b].embedding == plan_.blocks[0].embedding; ++b) {
      const ColorSpace space = plan_.blocks[b].space;
      Floats* terms = out.color[static_cast<int>(space)];
      if (space == ColorSpace::nrng) {
        color_terms<2>(pixels, color_slot(space), scale, terms);
      } else {
        color_terms<3>(pixels, color_slot(space), scale, terms);
      }
    }
  }

 private:
  struct Row {
    Floats inside;
    const Floats* pixels;
  };

  static constexpr int kGroup = (kPixelSlots - 1) / 2;  // nRnG leaves the last slot unused.

  // Single precision needs centered values: raw moments of a flat patch would be all rounding error.
  GAUSSID_INLINE void center(math::Extent cols, int first_slot, PatchMoments& out) const {
    constexpr math::Fixed<kGroup> kSlots;
    Floats mean[kGroup] = {};
    for (int y = 0; y < plan_.geometry.patch; ++y) {
      const Floats* pixel = rows_[y].pixels + Index{cols.begin} * kPixelSlots + first_slot;
      for (int x = cols.begin; x < cols.end; ++x, pixel += kPixelSlots) {
        math::repeat(kSlots, [&](auto slot) { mean[slot] += pixel[slot]; });
      }
    }
    const Floats share = 1 / out.count;
    math::repeat(kSlots, [&](auto slot) { out.mean[first_slot + slot] = mean[slot] *= share; });
    Floats* centered = centered_ + first_slot;
    for (int y = 0; y < plan_.geometry.patch; ++y) {
      const Floats inside = rows_[y].inside;
      const Floats* pixel = rows_[y].pixels + Index{cols.begin} * kPixelSlots + first_slot;
      for (int x = cols.begin; x < cols.end; ++x, pixel += kPixelSlots, centered += kPixelSlots) {
        math::repeat(kSlots, [&](auto slot) { centered[slot] = pixel[slot] - inside * mean[slot]; });
      }
    }
  }

  template <int Channels>
  GAUSSID_INLINE void color_terms(int pixels, int slot, Floats scale, Floats* terms) const {
    constexpr int kFirst = math::kFirstColorFeature;
    const auto store = [&](int channel, int col, Floats sum) {
      terms[math::lower(kFirst + channel, col) - kSharedTerms] = sum * scale;
    };
    const auto color = [&](int channel, int pixel) { return centered_[pixel * kPixelSlots + slot + channel]; };
    const auto gradient = [&](int bin, int pixel) { return centered_[pixel * kPixelSlots + 1 + bin]; };
    const auto y_and_color = [&](int i, int pixel) {
      return i == 0 ? centered_[Index{pixel} * kPixelSlots] : color(i - 1, pixel);
    };
    sum_products<Channels, math::kOrientations, false>(
        pixels, color, gradient, [&](int channel, int bin, Floats sum) { store(channel, 1 + bin, sum); });
    sum_products<Channels + 1, Channels + 1, true>(pixels, y_and_color, y_and_color, [&](int i, int j, Floats sum) {
      if (i > 0) store(i - 1, j == 0 ? 0 : kFirst + j - 1, sum);
    });
  }

  const math::Plan& plan_;
  Floats* centered_;
  Row* rows_;
  Floats height_{};
};

}  // namespace gaussid::simd::GAUSSID_ISA
