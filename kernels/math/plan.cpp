#include "kernels/math/plan.h"

#include <algorithm>
#include <numeric>

#include "kernels/math/matrix_log.h"

namespace gaussid::math {
namespace {

constexpr LogShifts kShiftTables[] = {
#include "kernels/math/log_shift_tables.inc"
};

// Below this ridge, rounding in a single-precision covariance shows in its logarithm; above it, the logarithms are
// so small that the approximation's error does.
constexpr double kSmallestTunedEpsilon = 2.5e-4;
constexpr double kLargestTunedEpsilon = 0.1;

// Of a flat patch's mean: 1 for y, 3.1 for color. A mean gradient comes with variance, which raises the ridge.
constexpr double kLargestSquaredPixelNorm = 4.1;

/// Bounds trace / smallest eigenvalue. For gauss the smallest is at least ridge / (1 + |μ|² + ridge).
double condition_bound(Embedding embedding, int size, double squared_mean, double epsilon) {
  const double plain = 1 / epsilon + size;
  if (embedding != Embedding::gauss) return plain;
  return (1 + squared_mean) * ((1 + squared_mean) / (epsilon * kTraceFloor) + plain);
}

void choose_shifts(const Plan& plan, BlockPlan& block) {
  const int patch_size = matrix_size(block.embedding, pixel_feature_count(block.space));
  const double patch_condition = condition_bound(block.embedding, patch_size, kLargestSquaredPixelNorm, plan.epsilon);
  // A patch's log-eigenvalues lie in an interval this wide, which scale normalization centers on zero.
  const double reach = std::log(patch_condition) / (plan.scale_patches ? 2 : 1);
  const double squared_cell = plan.geometry.two_level() ? patch_size * reach * reach : kLargestSquaredPixelNorm;
  const int region_size = matrix_size(block.embedding, block.cell_length);
  block.patch_shifts = log_shifts_for(block.embedding == Embedding::gauss, patch_condition);
  block.region_shifts = log_shifts_for(block.embedding == Embedding::gauss,
                                       condition_bound(block.embedding, region_size, squared_cell, plan.epsilon));
}

std::vector<Embedding> embeddings_of(Descriptor descriptor) {
  switch (descriptor) {
    case Descriptor::gog:
    case Descriptor::gauss:
      return {Embedding::gauss};
    case Descriptor::zoz:
    case Descriptor::zmg:
      return {Embedding::zmg};
    case Descriptor::coc:
    case Descriptor::cov:
      return {Embedding::cov};
    case Descriptor::hgd:
      return {Embedding::gauss, Embedding::zmg};
    default:
      break;
  }
  return {Embedding::mean};
}

}  // namespace

Geometry geometry_of(const DescriptorOptions& options) {
  const bool two_level = options.descriptor <= Descriptor::coc;
  const int stride = two_level ? options.stride : 1;
  return {.height = options.height,
          .width = options.width,
          .patch = two_level ? options.patch : 1,
          .stride = stride,
          .grid_rows = (options.height + stride - 1) / stride,
          .grid_cols = (options.width + stride - 1) / stride,
          .strips = options.strips};
}

Plan make_plan(const DescriptorOptions& options) {
  Plan plan{};
  plan.geometry = geometry_of(options);
  plan.epsilon = options.epsilon;
  plan.scale_patches = options.scale_norm == ScaleNorm::both || options.scale_norm == ScaleNorm::patch;
  plan.scale_regions = options.scale_norm == ScaleNorm::both || options.scale_norm == ScaleNorm::region;
  plan.fits_single_precision = plan.epsilon >= kSmallestTunedEpsilon && plan.epsilon <= kLargestTunedEpsilon;
  for (const Embedding embedding : embeddings_of(options.descriptor)) {
    for (int index = 0; index < kColorSpaces; ++index) {
      const auto space = static_cast<ColorSpace>(index);
      if (std::count(options.colors.begin(), options.colors.end(), space) == 0) continue;
      BlockPlan& block = plan.blocks[plan.block_count++];
      const int features = pixel_feature_count(space);
      block.space = space;
      block.embedding = embedding;
      block.cell_length = plan.geometry.two_level() ? vector_length(embedding, features) : features;
      block.strip_length = vector_length(embedding, block.cell_length);
      block.offset = plan.length;
      plan.length += Index{block.strip_length} * options.strips;
      choose_shifts(plan, block);
      if (block.patch_shifts == nullptr || block.region_shifts == nullptr) plan.fits_single_precision = false;
    }
  }
  return plan;
}

const LogShifts* log_shifts_for(bool bordered, double condition) {
  const auto* table = std::find_if(std::begin(kShiftTables), std::end(kShiftTables), [&](const LogShifts& shifts) {
    return shifts.condition >= condition && shifts.count % shift_group(bordered) == 0;
  });
  return table == std::end(kShiftTables) ? nullptr : table;
}

std::vector<double> column_weights(const Geometry& geometry) {
  const double columns = geometry.grid_cols;
  std::vector<double> weights(geometry.grid_cols);
  for (int x = 1; x <= geometry.grid_cols; ++x) {
    weights[x - 1] = std::exp(-std::pow(x - columns / 2, 2) / (2 * std::pow(columns / 4, 2)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0) * geometry.half_rows();
  for (double& weight : weights) weight /= total;
  return weights;
}

std::vector<double> linear_levels() {
  std::vector<double> levels(256);
  for (int level = 0; level < 256; ++level) levels[level] = srgb_to_linear(level);
  return levels;
}

}  // namespace gaussid::math
