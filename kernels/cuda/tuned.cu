#include "kernels/cuda/region_kernel.cuh"
#include "kernels/cuda/tuned.h"

namespace gaussid::cuda {
namespace {

using math::BlockPlan;
using math::Embedding;
using math::Plan;

struct BlockKernels {
  void (*half_strips)(HalfStripJob);
  void (*regions)(RegionJob);
};

template <class Cell, bool Bordered>
constexpr BlockKernels kKernelsOf{half_strip_kernel<Cell>, region_kernel<Cell::kLength, Bordered>};

template <int Dimension>
BlockKernels kernels_for(bool two_level, Embedding embedding) {
  const bool gauss = embedding == Embedding::gauss;
  if (!two_level) return gauss ? kKernelsOf<PixelCell<Dimension>, true> : kKernelsOf<PixelCell<Dimension>, false>;
  if (gauss) return kKernelsOf<PatchCell<Embedding::gauss, Dimension>, true>;
  if (embedding == Embedding::zmg) return kKernelsOf<PatchCell<Embedding::zmg, Dimension>, false>;
  return kKernelsOf<PatchCell<Embedding::cov, Dimension>, false>;
}

BlockKernels kernels_for(const Plan& plan, const BlockPlan& block) {
  return block.space == ColorSpace::nrng
             ? kernels_for<math::kMaxPixelFeatures - 1>(plan.geometry.two_level(), block.embedding)
             : kernels_for<math::kMaxPixelFeatures>(plan.geometry.two_level(), block.embedding);
}

/// Neighboring blocks that differ only in their color space, and so share their launches.
struct BlockRun {
  const BlockPlan& first;
  int first_plane, spaces;
  Index moments_before;  ///< For each image.
};

/// Calls visit(run) for each, and returns the length of an image's moments.
template <class Visit>
Index for_block_runs(const Plan& plan, const Visit& visit) {
  const int spaces = feature_layout(plan).planes - 1;
  Index moments = 0;
  for (int first = 0, end = 1; first < plan.block_count; first = end++) {
    const BlockPlan& block = plan.blocks[first];
    while (end % spaces != 0 && plan.blocks[end].cell_length == block.cell_length) ++end;
    visit(BlockRun{block, 1 + first % spaces, end - first, moments});
    moments += Index{end - first} * plan.geometry.halves() * moments_length(block.cell_length);
  }
  return moments;
}

Index moments_per_image(const Plan& plan) {
  return for_block_runs(plan, [](const BlockRun&) {});
}

}  // namespace

TunedKernels::TunedKernels(const Plan& plan, const Stream& stream, Index capacity)
    : plan_(plan),
      stream_(stream),
      column_weights_(stream.upload<float>(math::column_weights(plan.geometry))),
      linear_levels_(stream.upload<float>(math::linear_levels())),
      moments_(device_array<float>(capacity * moments_per_image(plan))),
      features_(device_array<float4>(capacity * feature_layout(plan).image_length())) {}

Index TunedKernels::bytes_per_image(const Plan& plan) {
  return feature_layout(plan).image_length() * Index{sizeof(float4)} + moments_per_image(plan) * Index{sizeof(float)};
}

void TunedKernels::find_pixel_features(const std::uint8_t* pixels, Index images) const {
  const FeatureLayout layout = feature_layout(plan_);
  const Index parts = blocks_for(layout.plane_length());
  stream_.launch(pixel_features_kernel, images * parts, kThreads, plan_.geometry, layout, narrow(parts), pixels,
                 linear_levels_.get(), features_.get());
}

void TunedKernels::measure_half_strips(Index images) const {
  for_block_runs(plan_, [&](const BlockRun& run) {
    const CellSettings cells{plan_.geometry, feature_layout(plan_), static_cast<float>(plan_.epsilon),
                             plan_.scale_patches, *run.first.patch_shifts};
    stream_.launch(kernels_for(plan_, run.first).half_strips, images * run.spaces * plan_.geometry.halves(),
                   kHalfStripThreads,
                   {cells, static_cast<unsigned>(images), run.first_plane, run.spaces, column_weights_.get(),
                    features_.get(), moments_.get() + images * run.moments_before});
  });
}

void TunedKernels::flatten_regions(FloatRows descriptors) const {
  for_block_runs(plan_, [&](const BlockRun& run) {
    const auto regions = static_cast<unsigned>(narrow(descriptors.rows() * run.spaces * plan_.geometry.strips));
    stream_.launch(
        kernels_for(plan_, run.first).regions, (regions + kRegionsPerBlock - 1) / kRegionsPerBlock, kRegionThreads,
        {plan_.geometry.strips, run.spaces, regions, run.first.embedding, static_cast<float>(plan_.epsilon),
         plan_.scale_regions, *run.first.region_shifts, moments_.get() + descriptors.rows() * run.moments_before,
         descriptors.data() + run.first.offset, descriptors.stride()});
  });
}

void TunedKernels::describe(const std::uint8_t* pixels, FloatRows descriptors) const {
  find_pixel_features(pixels, descriptors.rows());
  measure_half_strips(descriptors.rows());
  flatten_regions(descriptors);
}

}  // namespace gaussid::cuda
