#pragma once

// The weighted mean and covariance of a half-strip's cells, taken in a chunk of cells at a time.

#include "kernels/math/plan.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {

inline constexpr int kChunkCells = 24;
/// Element i of cell c is chunk[i * kChunkStride + c]. The spare cell carries the gap between the means.
inline constexpr int kChunkStride = kChunkCells + 1;
inline constexpr int kPaddedCellLength = (math::kMaxCellLength + kTile - 1) / kTile * kTile;

struct RegionMoments {
  Floats mean[math::kMaxCellLength];
  Floats covariance[math::triangle(kPaddedCellLength)];
  float weight;

  void clear(int length) {
    weight = 0;
    for (int i = 0; i < length; ++i) mean[i] = Floats{};
    for (int i = 0; i < math::triangle(math::smaller(length + kTile - 1, kPaddedCellLength)); ++i) {
      covariance[i] = Floats{};
    }
  }

  /// Destroys the chunk.
  GAUSSID_STAGE void add(const math::BlockPlan& block, Floats* chunk, const float* weights, int cells) {
    center(block.cell_length, chunk, weights, cells);
    if (block.embedding == math::Embedding::mean) return;
    for (int row = 0; row < block.cell_length; row += kTile) {
      for (int col = 0; col < row; col += kTile) add_tile<false>(chunk, cells + 1, row, col);
      add_tile<true>(chunk, cells + 1, row, row);
    }
  }

 private:
  void center(int length, Floats* chunk, const float* weights, int cells) {
    float chunk_weight = 0, root_weights[kChunkCells];
    for (int c = 0; c < cells; ++c) {
      chunk_weight += weights[c];
      root_weights[c] = math::square_root(weights[c]);
    }
    const math::Joining join = math::joining(weight, chunk_weight);
    weight += chunk_weight;
    for (int i = 0; i < length; ++i) {
      Floats* values = chunk + Index{i} * kChunkStride;
      Floats sum{};
      for (int c = 0; c < cells; ++c) sum += weights[c] * values[c];
      const Floats chunk_mean = sum * (1 / chunk_weight);
      for (int c = 0; c < cells; ++c) values[c] = (values[c] - chunk_mean) * root_weights[c];
      const Floats gap = chunk_mean - mean[i];
      values[cells] = gap * join.spread;
      mean[i] += gap * join.step;
    }
  }

  template <bool Diagonal>
  GAUSSID_INLINE void add_tile(const Floats* chunk, int cells, int row, int col) {
    const Floats* left = chunk + Index{row} * kChunkStride;
    const Floats* right = chunk + Index{col} * kChunkStride;
    sum_products<kTile, kTile, Diagonal>(
        cells, [&](int i, int c) { return left[i * kChunkStride + c]; },
        [&](int j, int c) { return right[j * kChunkStride + c]; },
        [&](int i, int j, Floats sum) { covariance[math::lower(row + i, col + j)] += sum; });
  }
};

}  // namespace gaussid::simd::GAUSSID_ISA
