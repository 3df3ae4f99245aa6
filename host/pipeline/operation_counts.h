#pragma once

#include "kernels/math/matrix_log.h"
#include "kernels/math/plan.h"

namespace gaussid {

/// The floating-point operations that the tuned algorithm needs for one image, to their leading terms, and with the
/// terms that color spaces share counted once. The plan must fit single precision.
struct OperationCounts {
  double patch_moments = 0, patch_logs = 0, region_moments = 0, region_logs = 0;

  explicit OperationCounts(const math::Plan& plan) {
    const math::Geometry& geometry = plan.geometry;
    const double cells = static_cast<double>(geometry.grid_rows) * geometry.grid_cols;
    const double patch_pixels = geometry.two_level() ? cells * geometry.patch * geometry.patch : 0;
    const auto moment = [](int dimension) { return 2.0 * (math::triangle(dimension) + dimension); };
    // Reduction and the way back, 10 n³ / 3 and 6 n², and for each shift two operations an element and 8 a row.
    const auto logarithm = [](double n, int shifts) { return n * n * (10 * n / 3 + 6) + shifts * n * (n + 8); };
    patch_moments = patch_pixels * moment(math::kFirstColorFeature);
    for (const math::BlockPlan& block : std::span(plan.blocks, plan.block_count)) {
      const int features = math::pixel_feature_count(block.space);
      if (block.embedding == plan.blocks[0].embedding) {
        patch_moments += patch_pixels * (moment(features) - moment(math::kFirstColorFeature));
      }
      if (geometry.two_level())
        patch_logs += cells * logarithm(matrix_size(block.embedding, features), block.patch_shifts->count);
      region_moments += cells * moment(block.cell_length);
      region_logs +=
          geometry.strips * logarithm(matrix_size(block.embedding, block.cell_length), block.region_shifts->count);
    }
  }

  double total() const { return patch_moments + patch_logs + region_moments + region_logs; }
};

}  // namespace gaussid
