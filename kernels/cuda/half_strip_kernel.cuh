#pragma once

// The tuned path from pixel features to half-strip moments. The cells' vectors go no further than shared memory.
//
// Their products are summed by the tensor cores. These multiply half-precision numbers, so each value is split into a
// high and a low one, which together carry 22 bits; low times low is below single precision's rounding.

#include <mma.h>

#include <cstring>

#include "kernels/cuda/cells.cuh"

namespace gaussid::cuda {

/// The side of the tensor cores' matrices.
inline constexpr int kTileSide = 16;

/// A half-strip's moments are rows this long: the whole covariance, padded to a square, then the mean.
GAUSSID_INLINE constexpr int moments_side(int cell_length) {
  return (cell_length + kTileSide - 1) / kTileSide * kTileSide;
}
GAUSSID_INLINE constexpr int moments_length(int cell_length) {
  return (moments_side(cell_length) + 1) * moments_side(cell_length);
}

/// For `spaces` neighboring color planes. The moments are in the order of image, color space and half-strip.
struct HalfStripJob {
  CellSettings cells;
  unsigned images;
  int first_plane, spaces;
  const float* column_weights;
  const float4* features;
  float* moments;
};

/// As many as a default half-strip has cells.
inline constexpr int kHalfStripThreads = 192;

/// More than a GPU works on at once, and far fewer than its cache holds.
inline constexpr unsigned kImagesAhead = 16;

/// The vectors of one round of cells, a row for each element.
template <int Length>
struct CellRows {
  static constexpr int kRows = moments_side(Length), kQuads = kHalfStripThreads / 4;
  /// A spare quad puts neighboring rows in different banks.
  static constexpr int kFloatStride = 4 * (kQuads + 1), kHalfStride = 2 * kFloatStride;
  /// Keeps the low parts above half precision's underflow. No centered element comes near 65504 / 512.
  static constexpr float kScale = 512;

  /// First a float for each cell; after center_and_split(), all cells' high parts and then their low parts.
  alignas(32) float4 values[kRows][kQuads + 1];
  float4 weights[kQuads], scales[kQuads];
};

/// The weighted mean of one element over the rounds so far.
struct RunningMean {
  float mean = 0, weight = 0;

  /// Returns the point about which the round's scatter also holds what the gap between the means adds to the total.
  __device__ float join(float round_mean, float round_weight) {
    const math::Joining joining = math::joining(weight, round_weight);
    const float gap = round_mean - mean;
    mean += gap * joining.step;
    weight += round_weight;
    return round_mean - gap * joining.spread / math::square_root(round_weight);
  }
};

/// The bits of two values' high parts and of their low parts.
__device__ inline void split(float first, float second, float& high, float& low) {
  const __half2 rounded = __floats2half2_rn(first, second);
  const __half2 rest = __floats2half2_rn(first - __low2float(rounded), second - __high2float(rounded));
  memcpy(&high, &rounded, sizeof high);
  memcpy(&low, &rest, sizeof low);
}

/// Four lanes, 8 apart, share the row; this one has the given quarter of it.
template <int Length>
__device__ __forceinline__ void center_and_split(CellRows<Length>& shared, int row, int quarter, RunningMean& running) {
  constexpr int kQuads = CellRows<Length>::kQuads, kOwn = kQuads / 4;
  float4 own[kOwn];
  float sum = 0, weight = 0;
  math::repeat(math::Fixed<kOwn>{}, [&](auto q) {
    const float4 w = shared.weights[quarter * kOwn + q];
    own[q] = row < Length ? shared.values[row][quarter * kOwn + q] : float4{};
    sum += w.x * own[q].x + w.y * own[q].y + w.z * own[q].z + w.w * own[q].w;
    weight += (w.x + w.y) + (w.z + w.w);
  });
  weight = sum_over_lanes<4, 8>(weight);
  const float center = running.join(sum_over_lanes<4, 8>(sum) / weight, weight);
  __syncwarp();
  math::repeat(math::Fixed<kOwn / 2>{}, [&](auto pair) {
    const float4 a = own[2 * pair], a_scale = shared.scales[quarter * kOwn + 2 * pair];
    const float4 b = own[2 * pair + 1], b_scale = shared.scales[quarter * kOwn + 2 * pair + 1];
    float4 high, low;
    split((a.x - center) * a_scale.x, (a.y - center) * a_scale.y, high.x, low.x);
    split((a.z - center) * a_scale.z, (a.w - center) * a_scale.w, high.y, low.y);
    split((b.x - center) * b_scale.x, (b.y - center) * b_scale.y, high.z, low.z);
    split((b.z - center) * b_scale.z, (b.w - center) * b_scale.w, high.w, low.w);
    shared.values[row][quarter * kOwn / 2 + pair] = high;
    shared.values[row][(kQuads + quarter * kOwn) / 2 + pair] = low;
  });
}

namespace wmma = nvcuda::wmma;
using Tile = wmma::fragment<wmma::accumulator, kTileSide, kTileSide, kTileSide, float>;

/// The whole warp adds the round's scatter to the tile that starts at that row and column.
template <int Length>
__device__ __forceinline__ void add_scatter(const CellRows<Length>& shared, int row, int col, Tile& total) {
  using Rows = CellRows<Length>;
  const auto* const left = reinterpret_cast<const __half*>(shared.values[row]);
  const auto* const right = reinterpret_cast<const __half*>(shared.values[col]);
  // The tensor cores round sums toward zero, so each sum is kept short, and the small terms apart.
  Tile large, small;
  wmma::fill_fragment(large, 0.0F);
  wmma::fill_fragment(small, 0.0F);
  math::repeat(math::Fixed<kHalfStripThreads / kTileSide>{}, [&](int step) {
    wmma::fragment<wmma::matrix_a, kTileSide, kTileSide, kTileSide, __half, wmma::row_major> left_high, left_low;
    wmma::fragment<wmma::matrix_b, kTileSide, kTileSide, kTileSide, __half, wmma::col_major> right_high, right_low;
    wmma::load_matrix_sync(left_high, left + step * kTileSide, Rows::kHalfStride);
    wmma::load_matrix_sync(left_low, left + step * kTileSide + kHalfStripThreads, Rows::kHalfStride);
    wmma::load_matrix_sync(right_high, right + step * kTileSide, Rows::kHalfStride);
    wmma::load_matrix_sync(right_low, right + step * kTileSide + kHalfStripThreads, Rows::kHalfStride);
    wmma::mma_sync(small, left_high, right_low, small);
    wmma::mma_sync(large, left_high, right_high, large);
    wmma::mma_sync(small, left_low, right_high, small);
  });
  math::repeat(math::Fixed<Tile::num_elements>{},
               [&](int i) { total.x[i] += (large.x[i] + small.x[i]) * (1 / (Rows::kScale * Rows::kScale)); });
}

/// A block per half-strip. Its threads take the cells in rounds, and each warp keeps one tile of the covariance.
template <class Cell>
__global__ void __launch_bounds__(kHalfStripThreads, 2) half_strip_kernel(const __grid_constant__ HalfStripJob job) {
  using Rows = CellRows<Cell::kLength>;
  constexpr int kSide = Rows::kRows, kTiles = math::triangle(kSide / kTileSide);
  static_assert(4 * kSide <= kHalfStripThreads && 32 * kTiles <= kHalfStripThreads);
  __shared__ Rows shared;

  const math::Geometry& geometry = job.cells.geometry;
  const FeatureLayout& layout = job.cells.layout;
  const unsigned strip_set = blockIdx.x / geometry.halves(), image = strip_set / job.spaces;
  const auto thread = static_cast<int>(threadIdx.x), half = static_cast<int>(blockIdx.x % geometry.halves());
  const float4* const gradient = job.features + image * layout.image_length();
  const FeaturePlanes planes{gradient,
                             gradient + Index{job.first_plane + strip_set % job.spaces} * layout.plane_length()};
  // With two blocks on a multiprocessor, little hides the wait for memory, so each fetches for one that starts later.
  if (image + kImagesAhead < job.images) {
    const int length = geometry.half_rows() * geometry.stride * layout.row_length(), start = half * length;
    const int count = math::smaller(length, layout.plane_length() - start);
    for (const float4* plane : {planes.gradient, planes.color}) {
      prefetch(plane + kImagesAhead * layout.image_length() + start, count, thread, kHalfStripThreads);
    }
  }

  const int warp = thread / 32, element = 8 * warp + thread % 8, quarter = thread % 32 / 8;
  const int tile_row = warp >= 3 ? 2 : warp >= 1 ? 1 : 0, tile_col = warp - math::triangle(tile_row);
  RunningMean running;
  Tile covariance;
  wmma::fill_fragment(covariance, 0.0F);

  const int cells = geometry.half_rows() * geometry.grid_cols;
  for (int first = 0; first < cells; first += kHalfStripThreads) {
    if (first > 0) __syncthreads();
    const int cell = math::smaller(first + thread, cells - 1), col = cell % geometry.grid_cols;
    const float weight = first + thread < cells ? job.column_weights[col] : 0;
    reinterpret_cast<float*>(shared.weights)[thread] = weight;
    reinterpret_cast<float*>(shared.scales)[thread] = Rows::kScale * math::square_root(weight);
    Cell::write(job.cells, planes, half * geometry.half_rows() + cell / geometry.grid_cols, col,
                reinterpret_cast<float*>(shared.values) + thread, Rows::kFloatStride);
    __syncthreads();
    if (element < kSide) center_and_split(shared, element, quarter, running);
    __syncthreads();
    if (warp < kTiles) add_scatter(shared, kTileSide * tile_row, kTileSide * tile_col, covariance);
  }

  float* const out = job.moments + Index{blockIdx.x} * moments_length(Cell::kLength);
  if (element < kSide && quarter == 0) out[kSide * kSide + element] = running.mean;
  if (warp >= kTiles) return;
  wmma::store_matrix_sync(out + kTileSide * (tile_row * kSide + tile_col), covariance, kSide, wmma::mem_row_major);
  if (tile_row == tile_col) return;
  wmma::store_matrix_sync(out + kTileSide * (tile_col * kSide + tile_row), covariance, kSide, wmma::mem_col_major);
}

}  // namespace gaussid::cuda
