#pragma once

// The exact path's kernels, in double precision: single-precision integral images would make patches indefinite.

#include "kernels/cuda/threads.cuh"
#include "kernels/math/plan.h"

namespace gaussid::cuda {

/// One block of the descriptor for a batch of images.
struct ExactJob {
  math::Geometry geometry;
  ColorSpace space;
  math::Embedding embedding;
  double epsilon;
  bool scale_normalize;
  Index images;
  const std::uint8_t* pixels;
  const double* linear_levels;
  double* features;   ///< kMaxPixelFeatures per pixel.
  double* integrals;  ///< terms() per corner: the sums of the features, then of their products.
  double* matrices;   ///< Per patch; then its eigenvectors.
  double* eigenvalues;
  double* vectors;

  GAUSSID_INLINE int dimension() const { return math::pixel_feature_count(space); }
  GAUSSID_INLINE int size() const { return math::matrix_size(embedding, dimension()); }
  GAUSSID_INLINE int terms() const { return dimension() + math::triangle(dimension()); }
  GAUSSID_INLINE Index patches() const { return images * geometry.grid_rows * geometry.grid_cols; }
  GAUSSID_INLINE Index row_sums() const { return images * geometry.height * terms(); }
  GAUSSID_INLINE Index column_sums() const { return images * (geometry.width + 1) * terms(); }
  GAUSSID_INLINE double* corner(Index image, int y, int x) const {
    return integrals + ((image * (geometry.height + 1) + y) * (geometry.width + 1) + x) * terms();
  }
};

static __global__ void exact_features_kernel(ExactJob job) {
  const Index thread = global_thread(), image = thread / job.geometry.pixels();
  if (image >= job.images) return;
  const int pixel = static_cast<int>(thread % job.geometry.pixels()), width = job.geometry.width;
  const math::PixelReader<double> reader{job.pixels + image * job.geometry.image_bytes(), job.geometry.height, width,
                                         job.linear_levels};
  reader.features(job.space, pixel / width, pixel % width, job.features + thread * math::kMaxPixelFeatures);
}

static __global__ void row_sums_kernel(ExactJob job) {
  const Index thread = global_thread();
  if (thread >= job.row_sums()) return;
  const int term = static_cast<int>(thread % job.terms()), product = term - job.dimension();
  const Index line = thread / job.terms(), image = line / job.geometry.height;
  const int y = static_cast<int>(line % job.geometry.height);
  int i = 0;
  while (math::triangle(i + 1) <= product) ++i;
  const double* features = job.features + line * job.geometry.width * math::kMaxPixelFeatures;
  double sum = job.corner(image, y + 1, 0)[term] = 0;
  for (int x = 0; x < job.geometry.width; ++x, features += math::kMaxPixelFeatures) {
    sum += product < 0 ? features[term] : features[i] * features[product - math::triangle(i)];
    job.corner(image, y + 1, x + 1)[term] = sum;
  }
}

static __global__ void column_sums_kernel(ExactJob job) {
  const Index thread = global_thread();
  if (thread >= job.column_sums()) return;
  const Index term = thread % job.terms(), line = thread / job.terms(), image = line / (job.geometry.width + 1);
  const int x = static_cast<int>(line % (job.geometry.width + 1));
  double sum = job.corner(image, 0, x)[term] = 0;
  for (int y = 1; y <= job.geometry.height; ++y) job.corner(image, y, x)[term] = sum += job.corner(image, y, x)[term];
}

static __global__ void patch_matrices_kernel(ExactJob job) {
  const Index patch = global_thread();
  if (patch >= job.patches()) return;
  const math::Geometry& geometry = job.geometry;
  const Index line = patch / geometry.grid_cols, image = line / geometry.grid_rows;
  const math::Extent rows = geometry.patch_rows(static_cast<int>(line % geometry.grid_rows));
  const math::Extent cols = geometry.patch_cols(static_cast<int>(patch % geometry.grid_cols));
  const auto sum = [&](int term) {
    return (job.corner(image, rows.end, cols.end)[term] - job.corner(image, rows.begin, cols.end)[term]) -
           (job.corner(image, rows.end, cols.begin)[term] - job.corner(image, rows.begin, cols.begin)[term]);
  };
  const double count = (rows.end - rows.begin) * (cols.end - cols.begin);
  const int dimension = job.dimension(), size = job.size();
  double mean[math::kMaxPixelFeatures], packed[math::kMaxCellLength];
  for (int i = 0; i < dimension; ++i) mean[i] = sum(i) / count;
  for (int k = 0; k < math::triangle(dimension); ++k) packed[k] = sum(dimension + k) / (count - 1);
  math::add_outer_product(dimension, -count / (count - 1), mean, packed);
  math::embed_exactly(job.embedding, dimension, mean, count / (count - 1), job.epsilon, packed);
  double* matrix = job.matrices + patch * size * size;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) matrix[i * size + j] = matrix[j * size + i] = packed[math::lower(i, j)];
  }
}

static __global__ void flatten_spectra_kernel(ExactJob job) {
  const Index patch = global_thread();
  if (patch >= job.patches()) return;
  const int size = job.size();
  math::flatten_spectrum(size, job.eigenvalues + patch * size, job.matrices + patch * size * size, job.scale_normalize,
                         job.vectors + patch * math::triangle(size));
}

}  // namespace gaussid::cuda
