#pragma once

// From a distribution's moments to an SPD matrix, and from that matrix's logarithm to a vector.

#include "kernels/math/lane.h"

namespace gaussid::math {

/// gauss is [Σ + μμᵀ, μ; μᵀ, 1], zmg the autocorrelation, cov the covariance. mean is no matrix, only μ.
enum class Embedding { gauss, zmg, cov, mean };

/// A smaller trace is raised to this before the ridge is taken from it, so that flat areas stay positive definite.
inline constexpr double kTraceFloor = 1e-2;

GAUSSID_INLINE constexpr int matrix_size(Embedding embedding, int dimension) {
  return embedding == Embedding::gauss ? dimension + 1 : dimension;
}

GAUSSID_INLINE constexpr int vector_length(Embedding embedding, int dimension) {
  return embedding == Embedding::mean ? dimension : triangle(matrix_size(embedding, dimension));
}

template <class T>
GAUSSID_INLINE T ridge_for(T trace, T epsilon) {
  return epsilon * larger(trace, all<T>(kTraceFloor));
}

template <class T, class Size>
GAUSSID_INLINE T trace_of(Size n, const T* matrix) {
  T trace{};
  repeat(n, [&](auto i) { trace += matrix[lower(i, i)]; });
  return trace;
}

template <class T, class Size>
GAUSSID_INLINE void add_to_diagonal(Size n, T value, T* matrix) {
  repeat(n, [&](auto i) { matrix[lower(i, i)] += value; });
}

template <class T, class Size>
GAUSSID_INLINE void add_outer_product(Size n, T weight, const T* vector, T* matrix) {
  repeat(n, [&](auto i) {
    const T scaled = weight * vector[i];
    repeat(i + Fixed<1>{}, [&](auto j) { matrix[lower(i, j)] += scaled * vector[j]; });
  });
}

/// Turns the covariance in `matrix` into the embedding. The autocorrelation is Σ + mean_weight μμᵀ.
/// gauss is left as [Σ, μ; μᵀ, 1]: adding μμᵀ costs digits in single precision, and the tuned logarithm does without.
template <class T, class Size>
GAUSSID_INLINE void embed(Embedding embedding, Size dimension, const T* mean, T mean_weight, T epsilon, T* matrix) {
  if (embedding == Embedding::zmg) add_outer_product(dimension, mean_weight, mean, matrix);
  add_to_diagonal(dimension, ridge_for(trace_of(dimension, matrix), epsilon), matrix);
  if (embedding == Embedding::gauss) {
    repeat(dimension, [&](auto j) { matrix[lower(dimension, j)] = mean[j]; });
    matrix[lower(dimension, dimension)] = all<T>(1);
  }
}

/// As embed, with gauss in full.
GAUSSID_INLINE void embed_exactly(Embedding embedding, int dimension, const double* mean, double mean_weight,
                                  double epsilon, double* matrix) {
  embed(embedding, dimension, mean, mean_weight, epsilon, matrix);
  if (embedding == Embedding::gauss) add_outer_product(dimension, 1.0, mean, matrix);
}

/// Where element (row, col), col <= row, goes in the vector: the upper triangle, row by row.
GAUSSID_INLINE constexpr int half_vector_index(int n, int row, int col) { return col * n - triangle(col) + row; }

/// Makes the vector's Euclidean norm the matrix's Frobenius norm.
template <class T>
GAUSSID_INLINE T half_vector_weight(int row, int col) {
  return row == col ? all<T>(1) : all<T>(1.4142135623730951);
}

template <class T, class Size>
GAUSSID_INLINE void half_vectorize(Size n, const T* matrix, T* vector, int vector_stride = 1) {
  repeat(n, [&](auto i) {
    repeat(i + Fixed<1>{}, [&](auto j) {
      vector[half_vector_index(n, i, j) * vector_stride] = matrix[lower(i, j)] * half_vector_weight<T>(i, j);
    });
  });
}

/// The flattened logarithm of the matrix with these eigenvalues, which it overwrites, and eigenvectors, one per row.
GAUSSID_INLINE void flatten_spectrum(int n, double* values, const double* vectors, bool scale_normalize, double* out) {
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += values[k] = std::log(values[k]);
  const double center = scale_normalize ? sum / n : 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      double entry = 0;
      for (int k = 0; k < n; ++k) entry += (values[k] - center) * vectors[k * n + i] * vectors[k * n + j];
      out[half_vector_index(n, i, j)] = entry * half_vector_weight<double>(i, j);
    }
  }
}

/// Chan's update. When a group joins a running weighted mean, the mean moves by `step` times the gap between their
/// means, and the scatter grows by the group's own plus the outer product of `spread` times that gap.
struct Joining {
  float step, spread;
};

GAUSSID_INLINE Joining joining(float running_weight, float group_weight) {
  const float step = group_weight / (running_weight + group_weight);
  return {step, square_root(running_weight * step)};
}

/// The covariance of two equally heavy halves together, at one element, from each half's own covariance there
/// and the gaps between their means along the element's row and column.
template <class T>
GAUSSID_INLINE T merged_covariance(T first, T second, T row_gap, T col_gap) {
  return all<T>(0.5) * (first + second) + all<T>(0.25) * row_gap * col_gap;
}

}  // namespace gaussid::math
