#pragma once

// The vectors that a region summarizes. A thread makes one, with its matrix in registers.

#include "kernels/cuda/feature_planes.cuh"
#include "kernels/math/matrix_log.h"

namespace gaussid::cuda {

struct CellSettings {
  math::Geometry geometry;
  FeatureLayout layout;
  float epsilon;
  bool scale_normalize;
  math::LogShifts shifts;
};

/// A grid cell of a one-level descriptor.
template <int Dimension>
struct PixelCell {
  static constexpr int kLength = Dimension;

  __device__ static void write(const CellSettings& job, FeaturePlanes planes, int row, int col, float* out, int step) {
    float features[math::kMaxPixelFeatures] = {math::row_position(static_cast<float>(row), job.geometry.height)};
    planes.read(row * job.layout.row_length() + job.layout.place(col), features + 1);
    math::repeat(math::Fixed<Dimension>{}, [&](auto i) { out[i * step] = features[i]; });
  }
};

template <math::Embedding Kind, int Dimension>
struct PatchCell {
  static constexpr int kLength = math::vector_length(Kind, Dimension);

  __device__ static void write(const CellSettings& job, FeaturePlanes planes, int row, int col, float* out, int step) {
    constexpr math::Fixed<5> kUsual;
    float mean[Dimension] = {}, matrix[math::triangle(Dimension + 1)] = {};
    const float count = job.geometry.patch == kUsual ? measure(job, kUsual, planes, row, col, mean, matrix)
                                                     : measure(job, job.geometry.patch, planes, row, col, mean, matrix);
    math::flatten_patch<Kind, Dimension, 1>(mean, matrix, count, job.epsilon, job.shifts, job.scale_normalize, out,
                                            step);
  }

 private:
  /// Adds the mean and the covariance to zeros, and returns the number of pixels.
  template <class Size>
  __device__ __forceinline__ static float measure(const CellSettings& job, Size patch, FeaturePlanes planes, int row,
                                                  int col, float* mean, float* matrix) {
    constexpr math::Fixed<Dimension - 1> kStored;
    const math::Extent rows = job.geometry.patch_rows(row), cols = job.geometry.patch_cols(col);
    const int left = col * job.geometry.stride;
    const int even = job.layout.place(left), odd = job.layout.place(left + 1);
    const auto for_row = [&](int y, const auto& body) {
      math::repeat(patch, [&](int k) {
        float features[math::kMaxPixelFeatures - 1];
        planes.at(y * job.layout.row_length() + (k % 2 == 0 ? +even : +odd)).read(k / 2, features);
        body(k, features);
      });
    };
    const auto width = static_cast<float>(cols.end - cols.begin);
    const float count = width * static_cast<float>(rows.end - rows.begin);
    const float middle = 0.5F * static_cast<float>(rows.begin + rows.end - 1);

    // y is the same along a row, and its offsets from the middle add up to exactly zero, so its terms need only the
    // rows' plain sums.
    for (int y = rows.begin; y < rows.end; ++y) {
      float sums[Dimension - 1] = {};
      for_row(y, [&](int k, const float* features) {
        math::repeat(kStored, [&](auto i) { sums[i] = k == 0 ? features[i] : sums[i] + features[i]; });
      });
      const float offset = static_cast<float>(y) - middle;
      matrix[0] += offset * offset;
      math::repeat(kStored, [&](auto i) {
        mean[i + 1] += sums[i];
        matrix[math::lower(i + 1, 0)] += offset * sums[i];
      });
    }
    mean[0] = math::row_position(middle, job.geometry.height);
    math::repeat(kStored, [&](auto i) { mean[i + 1] *= 1 / count; });

    for (int y = rows.begin; y < rows.end; ++y) {
      for_row(y, [&](int k, float* features) {
        const int x = left + k - job.layout.margin;
        const float inside = x >= cols.begin && x < cols.end ? 1 : 0;
        math::repeat(kStored, [&](auto i) {
          features[i] -= inside * mean[i + 1];
          math::repeat(i + math::Fixed<1>{},
                       [&](auto j) { matrix[math::lower(i + 1, j + 1)] += features[i] * features[j]; });
        });
      });
    }
    const float share = 1 / (count - 1), row_step = 1 / static_cast<float>(job.geometry.height);
    matrix[0] *= width * row_step;
    math::repeat(math::Fixed<Dimension>{}, [&](auto i) {
      math::repeat(i + math::Fixed<1>{},
                   [&](auto j) { matrix[math::lower(i, j)] *= j == 0 ? share * row_step : share; });
    });
    return count;
  }
};

}  // namespace gaussid::cuda
