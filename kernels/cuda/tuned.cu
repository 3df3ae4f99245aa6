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

Index moments_per_image(const Plan& plan) {
  return Index{plan.geometry.halves()} * moments_length(math::kMaxCellLength);
}

}  // namespace

TunedKernels::TunedKernels(const Plan& plan, const Stream& stream, Index capacity)
    : plan_(plan),
      stream_(stream),
      block_moments_(capacity * moments_per_image(plan)),
      column_weights_(stream.upload<float>(math::column_weights(plan.geometry))),
      linear_levels_(stream.upload<float>(math::linear_levels())),
      moments_(device_array<float>(plan.block_count * block_moments_)),
      features_(device_array<float4>(capacity * kFeaturePlanes * plan.geometry.pixels())) {}

Index TunedKernels::bytes_per_image(const Plan& plan) {
  return plan.geometry.pixels() * Index{kFeaturePlanes * sizeof(float4)} +
         plan.block_count * moments_per_image(plan) * Index{sizeof(float)};
}

void TunedKernels::find_pixel_features(const std::uint8_t* pixels, Index images) const {
  unsigned spaces = 0;
  for (int b = 0; b < plan_.block_count; ++b) spaces |= 1U << static_cast<int>(plan_.blocks[b].space);
  stream_.launch(pixel_features_kernel, blocks_for(images * plan_.geometry.pixels()), kThreads, plan_.geometry, pixels,
                 images, linear_levels_.get(), spaces, features_.get());
}

void TunedKernels::measure_half_strips(Index images) const {
  for (int b = 0; b < plan_.block_count; ++b) {
    const BlockPlan& block = plan_.blocks[b];
    stream_.launch(kernels_for(plan_, block).half_strips, images * plan_.geometry.halves(), kHalfStripThreads,
                   {plan_.geometry, block.space, static_cast<float>(plan_.epsilon), plan_.scale_patches,
                    *block.patch_shifts, column_weights_.get(), features_.get(), moments_.get() + b * block_moments_});
  }
}

void TunedKernels::flatten_regions(FloatRows descriptors) const {
  const Index regions = descriptors.rows() * plan_.geometry.strips;
  for (int b = 0; b < plan_.block_count; ++b) {
    const BlockPlan& block = plan_.blocks[b];
    stream_.launch(kernels_for(plan_, block).regions, (regions + kRegionsPerBlock - 1) / kRegionsPerBlock,
                   kRegionThreads,
                   {plan_.geometry.strips, regions, block.embedding, static_cast<float>(plan_.epsilon),
                    plan_.scale_regions, *block.region_shifts, moments_.get() + b * block_moments_,
                    descriptors.data() + block.offset, descriptors.stride()});
  }
}

void TunedKernels::describe(const std::uint8_t* pixels, FloatRows descriptors) const {
  find_pixel_features(pixels, descriptors.rows());
  measure_half_strips(descriptors.rows());
  flatten_regions(descriptors);
}

}  // namespace gaussid::cuda
