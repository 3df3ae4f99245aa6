#pragma once

// The tuned path from half-strip moments to the descriptor, 16 lanes to a region.

#include "kernels/cuda/half_strip_kernel.cuh"
#include "kernels/cuda/lane_matrix.cuh"

namespace gaussid::cuda {

inline constexpr int kMatrixLanes = 16;
inline constexpr int kRegionThreads = 32;
inline constexpr int kRegionsPerBlock = kRegionThreads / kMatrixLanes;

struct RegionJob {
  int strips;
  Index regions;
  math::Embedding embedding;
  float epsilon;
  bool scale_normalize;
  math::LogShifts shifts;
  const float* moments;
  float* block;  ///< The first image's block of the descriptor.
  Index row_stride;
};

template <int Length, bool Bordered>
__global__ void __launch_bounds__(kRegionThreads) region_kernel(const __grid_constant__ RegionJob job) {
  constexpr int kSize = Length + (Bordered ? 1 : 0);
  using Matrix = LaneMatrix<float, kSize, Bordered, kMatrixLanes>;
  __shared__ typename Matrix::Shared shared[kRegionsPerBlock];
  __shared__ float means[kRegionsPerBlock][Length], gaps[kRegionsPerBlock][Length];

  const int lane = static_cast<int>(threadIdx.x) % kMatrixLanes, group = static_cast<int>(threadIdx.x) / kMatrixLanes;
  // Lanes past the last region still take part in the warp's shuffles.
  const Index wanted = Index{blockIdx.x} * kRegionsPerBlock + group, region = math::smaller(wanted, job.regions - 1);
  const Index image = region / job.strips, strip = region % job.strips;
  const float* const upper = job.moments + (region + image) * moments_length(Length);
  const float* const lower = upper + moments_length(Length);
  float* const out = job.block + image * job.row_stride + strip * math::vector_length(job.embedding, Length);
  float* const mean = means[group];
  float* const gap = gaps[group];

  for (int i = lane; i < Length; i += kMatrixLanes) {
    mean[i] = 0.5F * (upper[i] + lower[i]);
    gap[i] = upper[i] - lower[i];
    if (job.embedding == math::Embedding::mean && wanted == region) out[i] = mean[i];
  }
  if (job.embedding == math::Embedding::mean) return;
  __syncwarp();

  const float mean_weight = job.embedding == math::Embedding::zmg ? 1 : 0;
  const auto moment = [&](int i, int j) {
    const int at = Length + math::lower(math::larger(i, j), math::smaller(i, j));
    const float covariance = math::merged_covariance(upper[at], lower[at], gap[i], gap[j]);
    return Bordered ? covariance : covariance + mean_weight * mean[i] * mean[j];
  };
  float trace = 0;
  for (int i = lane; i < Length; i += kMatrixLanes) trace += moment(i, i);
  const float ridge = math::ridge_for(sum_over_lanes<kMatrixLanes>(trace), job.epsilon);

  Matrix matrix(shared[group], lane);
  matrix.for_elements([&](int row, int col, float& element) {
    if (row < Length && col < Length) {
      element = moment(row, col) + (row == col ? ridge : 0);
    } else {
      element = col >= kSize ? 0 : row == col ? 1 : mean[math::smaller(row, col)];
    }
  });
  matrix.take_log(job.shifts, job.scale_normalize);
  matrix.for_elements([&](int row, int col, float element) {
    if (row > col || col >= kSize || wanted != region) return;
    out[math::half_vector_index(kSize, col, row)] = element * math::half_vector_weight<float>(row, col);
  });
}

}  // namespace gaussid::cuda
