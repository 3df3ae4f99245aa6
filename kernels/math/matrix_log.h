#pragma once

// The matrix logarithm without an eigendecomposition: reduce to a tridiagonal T, approximate log T by a weighted sum
// of shifted inverses (T + t)⁻¹, each O(n²) and free of cancellation, and reflect back.

#include "kernels/math/embedding.h"
#include "kernels/math/householder.h"

namespace gaussid::math {

inline constexpr int kMaxShifts = 20;

/// log(x) ≈ constant - Σ weight / (x + shift) for x in [1 / condition, 1].
struct LogShifts {
  int count;
  double condition;
  float constant;
  float shift[kMaxShifts];
  float weight[kMaxShifts];
};

/// Shifts are worked on this many at a time, to hide the latency of the pivots' divisions. Tables hold a multiple.
GAUSSID_INLINE constexpr int shift_group(bool bordered) { return bordered ? 5 : 6; }

/// A tridiagonal matrix, read through diagonal(i) and beside[i]. If Bordered, it is the reduction of [Σ, μ; μᵀ, 1] and
/// stands for that of [Σ + μμᵀ, μ; μᵀ, 1], which has beside[n - 1]² more in its last diagonal element but one.
template <bool Bordered, class T, class Size, class Diagonal>
GAUSSID_INLINE T tridiagonal_trace(Size n, const Diagonal& diagonal, const T* beside) {
  T trace = Bordered ? beside[n - 1] * beside[n - 1] : T{};
  repeat(n, [&](auto i) { trace += diagonal(i); });
  return trace;
}

/// Describes weight[s] (T + shift[s])⁻¹ for each s < Group: its diagonal goes to peak[i * Group + s], and below the
/// diagonal its row i is decay[i * Group + s] times row i - 1.
template <bool Bordered, int Group, class T, class Size, class Diagonal>
GAUSSID_INLINE void shifted_inverses(Size n, const Diagonal& diagonal, const T* beside, const T* shift, const T* weight,
                                     T* __restrict peak, T* __restrict decay) {
  constexpr Fixed<Group> kGroup;
  T carried[Group] = {};
  repeat(n, [&](auto step) {
    const auto i = n - Fixed<1>{} - step;
    repeat(kGroup, [&](auto s) {
      const T inverse = reciprocal(diagonal(i) + shift[s] + carried[s]);
      const T factor = -beside[i] * inverse;
      peak[i * Group + s] = weight[s] * inverse;
      decay[i * Group + s] = factor;
      // At the border μμᵀ cancels on paper: |μ|² - |μ|² / (1 + t) = -t * beside * factor.
      carried[s] = Bordered && step == 0 ? -shift[s] * beside[i] * factor : beside[i] * factor;
    });
  });
  repeat(n - Fixed<1>{}, [&](auto i) {
    repeat(kGroup, [&](auto s) {
      const T factor = decay[(i + 1) * Group + s];
      peak[(i + 1) * Group + s] += factor * factor * peak[i * Group + s];
    });
  });
}

/// What to add to the diagonal of the sum of shifted inverses, whose own trace is `sum_trace`.
template <class T>
GAUSSID_INLINE T log_offset(int n, T matrix_trace, T sum_trace, const LogShifts& shifts, bool scale_normalize) {
  return scale_normalize ? sum_trace * all<T>(-1.0 / n) : all<T>(shifts.constant) + logarithm(matrix_trace);
}

GAUSSID_INLINE constexpr int log_scratch_length(int n, int group) { return (3 + 2 * group) * n; }

/// Writes the logarithm of `a`, as embed() leaves it, to `log`, and destroys `a`.
template <bool Bordered, int Group = shift_group(Bordered), class T, class Size>
GAUSSID_INLINE void matrix_log(Size n, T* __restrict a, const LogShifts& shifts, bool scale_normalize,
                               T* __restrict log, T* __restrict scratch) {
  constexpr Fixed<Group> kGroup;
  T* const beside = scratch;
  T* const tau = beside + n;
  T* const spare = tau + n;
  T* const peak = spare + n;
  T* const decay = peak + n * Group;

  tridiagonalize(n, a, beside, tau, spare);
  const auto diagonal = [&](int i) { return a[lower(i, i)]; };
  const T trace = tridiagonal_trace<Bordered>(n, diagonal, beside);

  repeat(n, [&](auto i) { repeat(i + Fixed<1>{}, [&](auto j) { log[lower(i, j)] = T{}; }); });
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int first = 0; first < shifts.count; first += Group) {
    T shift[Group], weight[Group];
    repeat(kGroup, [&](auto s) {
      shift[s] = all<T>(shifts.shift[first + s]) * trace;
      weight[s] = all<T>(-shifts.weight[first + s]) * trace;
    });
    shifted_inverses<Bordered, Group>(n, diagonal, beside, shift, weight, peak, decay);
    repeat(n, [&](auto j) {
      T entry[Group];
      const auto add = [&](int i) {
        T sum = log[lower(i, j)];
        repeat(kGroup, [&](auto s) { sum += entry[s]; });
        log[lower(i, j)] = sum;
      };
      repeat(kGroup, [&](auto s) { entry[s] = peak[j * Group + s]; });
      add(j);
      repeat(n - j - Fixed<1>{}, [&](auto below) {
        const int i = j + below + 1;
        repeat(kGroup, [&](auto s) { entry[s] *= decay[i * Group + s]; });
        add(i);
      });
    });
  }
  // Centered first, the matrix is smaller and loses less in the reflections.
  add_to_diagonal(n, log_offset(n, trace, trace_of(n, log), shifts, scale_normalize), log);
  reflect_back(n, a, tau, log, spare);
}

/// A patch's vector from its mean and, in `matrix`, its covariance over `count` pixels.
template <Embedding Kind, int Dimension, int Group, class T>
GAUSSID_INLINE void flatten_patch(const T* mean, T* matrix, T count, T epsilon, const LogShifts& shifts,
                                  bool scale_normalize, T* vector, int vector_stride) {
  constexpr int kSize = matrix_size(Kind, Dimension);
  T log[triangle(kSize)], scratch[log_scratch_length(kSize, Group)];
  embed(Kind, Fixed<Dimension>{}, mean, count / (count - all<T>(1)), epsilon, matrix);
  matrix_log<Kind == Embedding::gauss, Group>(Fixed<kSize>{}, matrix, shifts, scale_normalize, log, scratch);
  half_vectorize(Fixed<kSize>{}, log, vector, vector_stride);
}

}  // namespace gaussid::math
