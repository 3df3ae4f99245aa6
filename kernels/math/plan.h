#pragma once

// A descriptor's options, worked out into what the kernels need. Plain data, passed to CUDA kernels by value.

#include <vector>

#include "kernels/math/embedding.h"
#include "kernels/math/pixel_features.h"

namespace gaussid::math {

struct LogShifts;

/// The pixels [begin, end) of one axis that a patch covers.
struct Extent {
  int begin, end;
};

struct Geometry {
  int height, width;
  int patch, stride;  ///< Both 1 for one-level descriptors, whose grid cells are pixels.
  int grid_rows, grid_cols;
  int strips;

  GAUSSID_INLINE bool two_level() const { return patch > 1; }
  GAUSSID_INLINE int pixels() const { return height * width; }
  GAUSSID_INLINE Index image_bytes() const { return Index{3} * pixels(); }
  /// Strips overlap by half: strip s is the half-strips s and s + 1.
  GAUSSID_INLINE int halves() const { return strips + 1; }
  GAUSSID_INLINE int half_rows() const { return grid_rows / halves(); }
  GAUSSID_INLINE Extent patch_rows(int grid_row) const { return clip(grid_row * stride, height); }
  GAUSSID_INLINE Extent patch_cols(int grid_col) const { return clip(grid_col * stride, width); }
  GAUSSID_INLINE Extent clip(int center, int size) const {
    return {larger(center - patch / 2, 0), smaller(center + patch / 2 + 1, size)};
  }
};

struct BlockPlan {
  ColorSpace space;
  Embedding embedding;
  int cell_length;                ///< Of the vectors that a region summarizes: flattened patches, or pixel features.
  int strip_length;               ///< Of a flattened region.
  Index offset;                   ///< Of the block's first column in the descriptor.
  const LogShifts* patch_shifts;  ///< In host memory. Null where single precision does not suffice.
  const LogShifts* region_shifts;
};

inline constexpr int kMaxBlocks = 2 * kColorSpaces;
inline constexpr int kMaxCellLength = vector_length(Embedding::gauss, kMaxPixelFeatures);

struct Plan {
  Geometry geometry;
  double epsilon;
  bool scale_patches, scale_regions;
  bool fits_single_precision;
  int block_count;
  BlockPlan blocks[kMaxBlocks];
  Index length;
};

Geometry geometry_of(const DescriptorOptions& options);

/// `options` must be valid.
Plan make_plan(const DescriptorOptions& options);

/// The first table that reaches the condition number, in groups of shift_group(bordered); null if none does.
const LogShifts* log_shifts_for(bool bordered, double condition);

/// For matrices in double precision, whatever their condition.
inline const LogShifts& widest_log_shifts() { return *log_shifts_for(true, 1e12); }

/// What a cell in each grid column weighs, scaled so that a half-strip weighs 1.
std::vector<double> column_weights(const Geometry& geometry);

/// srgb_to_linear of every level.
std::vector<double> linear_levels();

}  // namespace gaussid::math
