#pragma once

// The tuned path from half-strip moments to the descriptor, 16 lanes to a region.

#include "kernels/cuda/half_strip_kernel.cuh"
#include "kernels/cuda/lane_matrix.cuh"

namespace gaussid::cuda {

inline constexpr int kMatrixLanes = 16;
inline constexpr int kRegionThreads = 32;
inline constexpr int kRegionsPerBlock = kRegionThreads / kMatrixLanes;

/// For `spaces` neighboring blocks of the descriptor, whose moments a HalfStripJob left.
struct RegionJob {
  int strips, spaces;
  unsigned regions;
  math::Embedding embedding;
  float epsilon;
  bool scale_normalize;
  math::LogShifts shifts;
  const float* moments;
  float* blocks;  ///< The first image's.
  Index row_stride;
};

template <int Length, bool Bordered>
__global__ void __launch_bounds__(kRegionThreads) region_kernel(const __grid_constant__ RegionJob job) {
  constexpr int kSize = Length + (Bordered ? 1 : 0), kSide = moments_side(Length);
  static_assert(kSize <= kSide && kSide % kMatrixLanes == 0);
  using Matrix = LaneMatrix<float, kSize, Bordered, kMatrixLanes>;
  __shared__ typename Matrix::Shared shared[kRegionsPerBlock];

  const auto lane = static_cast<int>(threadIdx.x % kMatrixLanes);
  const unsigned group = threadIdx.x / kMatrixLanes, wanted = blockIdx.x * kRegionsPerBlock + group;
  // Lanes past the last region still take part in the warp's shuffles.
  const unsigned region = math::smaller(wanted, job.regions - 1), per_image = job.strips * job.spaces;
  const float* const upper = job.moments + Index{region + region / job.strips} * moments_length(Length);
  const float* const lower = upper + moments_length(Length);
  float* const out = job.blocks + region / per_image * job.row_stride +
                     Index{region % per_image} * math::vector_length(job.embedding, Length);
  // The matrix needs its scratch only once it is filled.
  float* const mean = shared[group].scratch;
  float* const gap = mean + kSide;

  prefetch(upper, 2 * moments_length(Length), lane, kMatrixLanes);
  const auto for_own_columns = [&](const auto& body) {
    math::repeat(math::Fixed<kSide / kMatrixLanes>{}, [&](int slot) { body(slot * kMatrixLanes + lane); });
  };
  for_own_columns([&](int i) {
    mean[i] = 0.5F * (upper[kSide * kSide + i] + lower[kSide * kSide + i]);
    gap[i] = upper[kSide * kSide + i] - lower[kSide * kSide + i];
  });
  if (job.embedding == math::Embedding::mean) {
    for (int i = lane; i < Length && wanted == region; i += kMatrixLanes) out[i] = mean[i];
    return;
  }
  __syncwarp();

  // The moments' padding is zero, and so are these there.
  const float mean_weight = job.embedding == math::Embedding::zmg ? 1 : 0;
  const auto moment = [&](int i, int j) {
    const float covariance = math::merged_covariance((upper + j)[i * kSide], (lower + j)[i * kSide], gap[i], gap[j]);
    return Bordered ? covariance : covariance + mean_weight * mean[i] * mean[j];
  };
  float trace = 0;
  for_own_columns([&](int i) { trace += moment(i, i); });
  const float ridge = math::ridge_for(sum_over_lanes<kMatrixLanes>(trace), job.epsilon);

  Matrix matrix(shared[group], lane);
  matrix.for_elements([&](int row, int col, float& element) {
    element = row == Length ? mean[col] : moment(row, col);
    if (row == col) element += row == Length ? 1 : ridge;
    if (Bordered && col == Length) element += mean[row];
  });
  __syncwarp();
  matrix.take_log(job.shifts, job.scale_normalize);
  if (wanted != region) return;
  matrix.for_elements([&](int row, int col, float element) {
    float* const place = out + col + math::half_vector_index(kSize, 0, row);
    if (row <= col && col < kSize) *place = element * math::half_vector_weight<float>(row, col);
  });
}

}  // namespace gaussid::cuda
