#pragma once

// The tuned path from pixels to half-strip moments. A thread takes a patch, with its matrix in registers; the patches'
// vectors go no further than shared memory.

#include "kernels/cuda/threads.cuh"
#include "kernels/math/matrix_log.h"
#include "kernels/math/plan.h"

namespace gaussid::cuda {

/// An image's features are planes of float4: the gradient bins, then each color space's channels with y.
inline constexpr int kFeaturePlanes = 1 + math::kColorSpaces;

/// A half-strip's mean, then its covariance.
GAUSSID_INLINE constexpr int moments_length(int cell_length) { return cell_length + math::triangle(cell_length); }

static __global__ void pixel_features_kernel(math::Geometry geometry, const std::uint8_t* pixels, Index images,
                                             const float* linear_levels, unsigned space_mask, float4* features) {
  const Index thread = global_thread(), area = geometry.pixels(), image = thread / area;
  if (image >= images) return;
  const int pixel = static_cast<int>(thread % area), y = pixel / geometry.width, x = pixel % geometry.width;
  const math::PixelReader<float> reader{pixels + image * geometry.image_bytes(), geometry.height, geometry.width,
                                        linear_levels};
  float4* out = features + image * kFeaturePlanes * area + pixel;
  float values[math::kOrientations];
  reader.gradient(y, x, values);
  *out = {values[0], values[1], values[2], values[3]};
  const math::Color<float> color = reader.color(y, x);
  math::repeat(math::Fixed<math::kColorSpaces>{}, [&](int space) {
    if ((space_mask >> space & 1U) == 0) return;
    math::color_features(static_cast<ColorSpace>(space), color, values);
    out[(1 + space) * area] = {values[0], values[1], values[2], reader.position(y)};
  });
}

struct HalfStripJob {
  math::Geometry geometry;
  ColorSpace space;
  float epsilon;
  bool scale_normalize;
  math::LogShifts shifts;
  const float* column_weights;
  const float4* features;
  float* moments;
};

struct FeaturePlanes {
  const float4* __restrict gradient;
  const float4* __restrict color;

  __device__ void read(int pixel, float* out) const {
    const float4 bins = gradient[pixel], channels = color[pixel];
    out[0] = channels.w, out[1] = bins.x, out[2] = bins.y, out[3] = bins.z, out[4] = bins.w;
    out[5] = channels.x, out[6] = channels.y, out[7] = channels.z;
  }
};

/// A grid cell of a one-level descriptor.
template <int Dimension>
struct PixelCell {
  static constexpr int kLength = Dimension;

  __device__ static void write(const HalfStripJob& job, FeaturePlanes planes, int row, int col, float* out, int step) {
    float features[math::kMaxPixelFeatures];
    planes.read(row * job.geometry.width + col, features);
    math::repeat(math::Fixed<Dimension>{}, [&](auto i) { out[i * step] = features[i]; });
  }
};

template <math::Embedding Kind, int Dimension>
struct PatchCell {
  static constexpr int kLength = math::vector_length(Kind, Dimension);

  __device__ static void write(const HalfStripJob& job, FeaturePlanes planes, int row, int col, float* out, int step) {
    const math::Fixed<Dimension> dimension;
    const math::Extent rows = job.geometry.patch_rows(row), cols = job.geometry.patch_cols(col);
    const auto for_pixels = [&](const auto& body) {
      for (int y = rows.begin; y < rows.end; ++y) {
        for (int x = cols.begin; x < cols.end; ++x) {
          float features[math::kMaxPixelFeatures];
          planes.read(y * job.geometry.width + x, features);
          body(features);
        }
      }
    };
    const auto count = static_cast<float>((rows.end - rows.begin) * (cols.end - cols.begin));
    float mean[Dimension] = {}, matrix[math::triangle(Dimension + 1)] = {};
    for_pixels([&](const float* features) { math::repeat(dimension, [&](auto i) { mean[i] += features[i]; }); });
    math::repeat(dimension, [&](auto i) { mean[i] *= 1 / count; });
    for_pixels([&](float* features) {
      math::repeat(dimension, [&](auto i) { features[i] -= mean[i]; });
      math::add_outer_product(dimension, 1.0F, features, matrix);
    });
    math::repeat(math::Fixed<math::triangle(Dimension)>{}, [&](auto i) { matrix[i] *= 1 / (count - 1); });
    math::flatten_patch<Kind, Dimension, 1>(mean, matrix, count, job.epsilon, job.shifts, job.scale_normalize, out,
                                            step);
  }
};

/// As many as a default half-strip has cells.
inline constexpr int kHalfStripThreads = 192;

__device__ inline float add_dot(float sum, float4 a, float4 b) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

/// A block per half-strip. Its threads take the cells in rounds, and merge each round into the running moments.
template <class Cell>
__global__ void __launch_bounds__(kHalfStripThreads, 2) half_strip_kernel(const __grid_constant__ HalfStripJob job) {
  // A thread sums a 3 x 3 tile of the covariance, its rows kTiles apart so that neighbors read different banks.
  constexpr int kLength = Cell::kLength, kTiles = (kLength + 2) / 3;
  // One spare quad carries the gap between the means, and makes the row length odd, again for the banks.
  constexpr int kCellQuads = kHalfStripThreads / 4, kQuads = kCellQuads + 1;
  static_assert(math::triangle(kTiles) <= kHalfStripThreads);
  __shared__ float4 vectors[3 * kTiles][kQuads];
  __shared__ float4 weights[kCellQuads];
  __shared__ float round_mean[kLength];

  const math::Geometry& geometry = job.geometry;
  const int thread = static_cast<int>(threadIdx.x), half = static_cast<int>(blockIdx.x) % geometry.halves();
  const float4* image = job.features + Index{blockIdx.x} / geometry.halves() * kFeaturePlanes * geometry.pixels();
  const FeaturePlanes planes{image, image + (1 + static_cast<Index>(job.space)) * geometry.pixels()};
  float* const own = reinterpret_cast<float*>(vectors) + thread;

  int tile_row = 0;
  while (math::triangle(tile_row + 1) <= thread) ++tile_row;
  const int tile_col = thread - math::triangle(tile_row);
  float sums[3][3] = {}, mean = 0, total_weight = 0;
  if (thread < 3 * kTiles) vectors[thread][kCellQuads] = {};

  const int cells = geometry.half_rows() * geometry.grid_cols;
  for (int first = 0; first < cells; first += kHalfStripThreads) {
    const int cell = math::smaller(first + thread, cells - 1), col = cell % geometry.grid_cols;
    const float weight = first + thread < cells ? job.column_weights[col] : 0;
    Cell::write(job, planes, half * geometry.half_rows() + cell / geometry.grid_cols, col, own, 4 * kQuads);
    for (int i = kLength; i < 3 * kTiles; ++i) own[i * 4 * kQuads] = 0;
    reinterpret_cast<float*>(weights)[thread] = weight;
    __syncthreads();

    if (thread < kLength) {
      float sum = 0, round_weight = 0;
      for (int quad = 0; quad < kCellQuads; ++quad) {
        sum = add_dot(sum, weights[quad], vectors[thread][quad]);
        round_weight = add_dot(round_weight, weights[quad], {1, 1, 1, 1});
      }
      round_mean[thread] = sum / round_weight;
      const math::Joining join = math::joining(total_weight, round_weight);
      const float gap = round_mean[thread] - mean;
      vectors[thread][kCellQuads].x = gap * join.spread;
      mean += gap * join.step;
      total_weight += round_weight;
    }
    __syncthreads();

    const float root_weight = math::square_root(weight);
    for (int i = 0; i < kLength; ++i) own[i * 4 * kQuads] = (own[i * 4 * kQuads] - round_mean[i]) * root_weight;
    __syncthreads();

    for (int quad = 0; quad < kQuads && tile_row < kTiles; ++quad) {
      math::repeat(math::Fixed<9>{}, [&](int k) {
        sums[k / 3][k % 3] = add_dot(sums[k / 3][k % 3], vectors[tile_row + k / 3 * kTiles][quad],
                                     vectors[tile_col + k % 3 * kTiles][quad]);
      });
    }
    __syncthreads();
  }

  float* const out = job.moments + Index{blockIdx.x} * moments_length(kLength);
  if (thread < kLength) out[thread] = mean;
  if (tile_row >= kTiles) return;
  math::repeat(math::Fixed<9>{}, [&](int k) {
    const int i = tile_row + k / 3 * kTiles, j = tile_col + k % 3 * kTiles;
    if (i < kLength && j < kLength)
      out[kLength + math::lower(math::larger(i, j), math::smaller(i, j))] = sums[k / 3][k % 3];
  });
}

}  // namespace gaussid::cuda
