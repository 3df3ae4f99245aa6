// The tuned CPU descriptor. A lane holds one half-strip, from its pixels to its moments, and then the strip that ends
// with it. Lanes never mix otherwise, so a result does not depend on the batch.

#include <ctime>

#include "kernels/math/matrix_log.h"
#include "kernels/simd/entry_points.h"
#include "kernels/simd/patch_moments.h"
#include "kernels/simd/region_moments.h"

namespace gaussid::simd::GAUSSID_ISA {
namespace {

using math::BlockPlan;
using math::Embedding;
using math::Fixed;
using math::Plan;

constexpr int kMaxRegionSize = math::kMaxCellLength + 1;

template <Embedding Kind, int Dimension>
GAUSSID_STAGE void flatten_patches(const Plan& plan, const BlockPlan& block, const PatchMoments* patches, int count,
                                   Floats* chunk) {
  for (int c = 0; c < count; ++c) {
    const PatchMoments& patch = patches[c];
    const Floats* color_mean = patch.mean + color_slot(block.space);
    const Floats* color_terms = patch.color[static_cast<int>(block.space)];
    Floats mean[Dimension], matrix[math::triangle(Dimension + 1)];
    math::repeat(Fixed<Dimension>{}, [&](auto i) {
      mean[i] = i < math::kFirstColorFeature ? patch.mean[i] : color_mean[i - math::kFirstColorFeature];
    });
    math::repeat(Fixed<math::triangle(Dimension)>{},
                 [&](auto i) { matrix[i] = i < kSharedTerms ? patch.shared[i] : color_terms[i - kSharedTerms]; });
    math::flatten_patch<Kind, Dimension, math::shift_group(Kind == Embedding::gauss)>(
        mean, matrix, patch.count, math::all<Floats>(plan.epsilon), *block.patch_shifts, plan.scale_patches, chunk + c,
        kChunkStride);
  }
}

template <bool Bordered>
GAUSSID_STAGE void region_log(int size, Floats* matrix, const math::LogShifts& shifts, bool scale_normalize,
                              Floats* log, Floats* scratch) {
  math::matrix_log<Bordered>(size, matrix, shifts, scale_normalize, log, scratch);
}

/// Charges the time since its last call to a stage.
class StageClock {
 public:
  explicit StageClock(StageSeconds* profile) : profile_(profile), last_(profile != nullptr ? now() : 0) {}

  void charge(double StageSeconds::*stage) {
    if (profile_ == nullptr) return;
    const double time = now();
    profile_->*stage += time - last_;
    last_ = time;
  }

 private:
  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  StageSeconds* profile_;
  double last_;
};

class HalfStripGroup {
 public:
  HalfStripGroup(const Plan& plan, Arena& arena)
      : plan_(plan),
        pixels_(plan, arena),
        measurer_(plan, arena),
        patches_(arena.take<PatchMoments>(kChunkCells)),
        chunk_(arena.take<Floats>(Index{kPaddedCellLength} * kChunkStride)),
        moments_(arena.take<RegionMoments>(plan.block_count)),
        earlier_moments_(arena.take<RegionMoments>(plan.block_count)),
        matrix_(arena.take<Floats>(math::triangle(kMaxRegionSize))),
        log_(arena.take<Floats>(math::triangle(kMaxRegionSize))),
        scratch_(arena.take<Floats>(math::log_scratch_length(kMaxRegionSize, math::shift_group(false)))) {}

  void describe(const DescribeJob& job, Index first_half) {
    RegionMoments* const free = earlier_moments_;
    earlier_moments_ = moments_;
    moments_ = free;
    StageClock clock(job.profile);
    pixels_.load(job, first_half);
    measure_half_strips(job.column_weights, clock);
    for (int b = 0; b < plan_.block_count; ++b) {
      store(job, first_half, plan_.blocks[b], flatten_strips(plan_.blocks[b], earlier_moments_[b], moments_[b]));
    }
    clock.charge(&StageSeconds::region_logs);
  }

 private:
  void measure_half_strips(const float* column_weights, StageClock& clock) {
    const math::Geometry& geometry = plan_.geometry;
    for (int b = 0; b < plan_.block_count; ++b) moments_[b].clear(plan_.blocks[b].cell_length);
    for (int grid_row = 0; grid_row < geometry.half_rows(); ++grid_row) {
      const int row = pixels_.advance_to(grid_row);
      measurer_.start_row(pixels_, row);
      clock.charge(&StageSeconds::pixel_features);
      for (int first = 0; first < geometry.grid_cols; first += kChunkCells) {
        const int cells = math::smaller(kChunkCells, geometry.grid_cols - first);
        for (int c = 0; c < cells && geometry.two_level(); ++c) measurer_.measure(first + c, patches_[c]);
        clock.charge(&StageSeconds::patch_moments);
        for (int b = 0; b < plan_.block_count; ++b) {
          const BlockPlan& block = plan_.blocks[b];
          if (geometry.two_level()) {
            fill_with_patches(block, cells);
          } else {
            fill_with_pixels(block, pixels_.row(row) + Index{first} * kPixelSlots, cells);
          }
          clock.charge(&StageSeconds::patch_logs);
          moments_[b].add(block, chunk_, column_weights + first, cells);
          clock.charge(&StageSeconds::region_moments);
        }
      }
    }
  }

  template <int Dimension>
  void fill_with_patches(const BlockPlan& block, int cells) {
    const auto flatten = block.embedding == Embedding::gauss ? flatten_patches<Embedding::gauss, Dimension>
                         : block.embedding == Embedding::zmg ? flatten_patches<Embedding::zmg, Dimension>
                                                             : flatten_patches<Embedding::cov, Dimension>;
    flatten(plan_, block, patches_, cells, chunk_);
  }

  void fill_with_patches(const BlockPlan& block, int cells) {
    if (block.space == ColorSpace::nrng) {
      fill_with_patches<math::kMaxPixelFeatures - 1>(block, cells);
    } else {
      fill_with_patches<math::kMaxPixelFeatures>(block, cells);
    }
  }

  void fill_with_pixels(const BlockPlan& block, const Floats* pixels, int cells) {
    for (int i = 0; i < block.cell_length; ++i) {
      const int slot = i < math::kFirstColorFeature ? i : color_slot(block.space) + i - math::kFirstColorFeature;
      for (int c = 0; c < cells; ++c) chunk_[i * kChunkStride + c] = pixels[c * kPixelSlots + slot];
    }
  }

  /// Joins each lane's half-strip with the one before it. Lanes that hold an image's top half-strip go to waste.
  const Floats* flatten_strips(const BlockPlan& block, const RegionMoments& earlier, const RegionMoments& now) {
    Floats* const mean = chunk_;
    Floats* const gap = mean + block.cell_length;
    for (int i = 0; i < block.cell_length; ++i) {
      const Floats above = preceding(earlier.mean[i], now.mean[i]);
      mean[i] = 0.5F * (above + now.mean[i]);
      gap[i] = above - now.mean[i];
    }
    if (block.embedding == Embedding::mean) return mean;

    for (int i = 0, at = 0; i < block.cell_length; ++i) {
      for (int j = 0; j <= i; ++j, ++at) {
        matrix_[at] = math::merged_covariance(preceding(earlier.covariance[at], now.covariance[at]), now.covariance[at],
                                              gap[i], gap[j]);
      }
    }
    math::embed(block.embedding, block.cell_length, mean, math::all<Floats>(1), math::all<Floats>(plan_.epsilon),
                matrix_);
    const int size = math::matrix_size(block.embedding, block.cell_length);
    const auto log = block.embedding == Embedding::gauss ? region_log<true> : region_log<false>;
    log(size, matrix_, *block.region_shifts, plan_.scale_regions, log_, scratch_);
    math::half_vectorize(size, log_, matrix_);
    return matrix_;
  }

  void store(const DescribeJob& job, Index first_half, const BlockPlan& block, const Floats* strips) const {
    const int halves = plan_.geometry.halves();
    for (int lane = 0; lane < kLanes; ++lane) {
      const Index image = (first_half + lane) / halves, strip = (first_half + lane) % halves - 1;
      if (strip < 0 || image >= job.images) continue;
      float* out = job.rows + image * job.row_stride + block.offset + strip * block.strip_length;
      for (int i = 0; i < block.strip_length; ++i) out[i] = strips[i][lane];
    }
  }

  const Plan& plan_;
  PixelRows pixels_;
  PatchMeasurer measurer_;
  PatchMoments* patches_;
  Floats* chunk_;
  RegionMoments* moments_;
  RegionMoments* earlier_moments_;
  Floats* matrix_;
  Floats* log_;
  Floats* scratch_;
};

}  // namespace

__attribute__((flatten)) std::size_t describe_workspace(const Plan& plan) {
  Arena sizes(nullptr);
  const HalfStripGroup group(plan, sizes);
  return sizes.used();
}

__attribute__((flatten)) void describe(const DescribeJob& job) {
  [[maybe_unused]] const FlushSubnormals flush;
  Arena arena(job.workspace);
  HalfStripGroup group(*job.plan, arena);
  for (Index half = 0; half < job.images * job.plan->geometry.halves(); half += kLanes) group.describe(job, half);
}

}  // namespace gaussid::simd::GAUSSID_ISA
