#pragma once

// The math in this folder is templated on a lane type: double on the exact paths, float in a CUDA thread, or a
// compiler vector that holds one independent problem per lane. This file is what those types need in common.

#include <cmath>
#include <type_traits>
#include <utility>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#ifdef __CUDACC__
#define GAUSSID_INLINE __host__ __device__ __forceinline__
#else
// Not always_inline: GCC's `flatten`, which the CPU kernels rely on to inline lambdas too, stops at such functions.
#define GAUSSID_INLINE inline
#endif

namespace gaussid::math {

template <class T>
struct LaneTraits {
  using Scalar = std::remove_cvref_t<decltype(std::declval<T>()[0])>;
};
template <>
struct LaneTraits<float> {
  using Scalar = float;
};
template <>
struct LaneTraits<double> {
  using Scalar = double;
};

template <class T>
using ScalarOf = typename LaneTraits<T>::Scalar;

template <class T>
inline constexpr int kLaneCount = sizeof(T) / sizeof(ScalarOf<T>);

/// `value` in every lane.
template <class T, class Value>
GAUSSID_INLINE T all(Value value) {
  return static_cast<ScalarOf<T>>(value) - T{};
}

template <class T>
GAUSSID_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
GAUSSID_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
GAUSSID_INLINE T magnitude(T x) {
  return larger(x, -x);
}

template <class T>
GAUSSID_INLINE T square_root(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::sqrt(x);
  } else {
    for (int lane = 0; lane < kLaneCount<T>; ++lane) x[lane] = std::sqrt(x[lane]);
    return x;
  }
}

template <class T>
GAUSSID_INLINE T logarithm(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::log(x);
  } else {
    for (int lane = 0; lane < kLaneCount<T>; ++lane) x[lane] = std::log(x[lane]);
    return x;
  }
}

template <class T>
GAUSSID_INLINE T reciprocal(T x) {
#ifdef __AVX512F__
  // A 512-bit division blocks its port for 11 cycles; an estimate and one Newton step take 3.
  if constexpr (sizeof(T) == 64 && std::is_same_v<ScalarOf<T>, float>) {
    const T estimate = _mm512_maskz_rcp14_ps(0xffff, x);
    return estimate + estimate * (all<T>(1) - x * estimate);
  }
#endif
  return all<T>(1) / x;
}

/// An index known at compile time. Loops over such indices unroll, which keeps small matrices in registers.
template <int N>
struct Fixed {
  static constexpr int kValue = N;
  GAUSSID_INLINE constexpr operator int() const { return N; }
};

template <int A, int B>
GAUSSID_INLINE constexpr Fixed<A + B> operator+(Fixed<A>, Fixed<B>) {
  return {};
}

template <int A, int B>
GAUSSID_INLINE constexpr Fixed<A - B> operator-(Fixed<A>, Fixed<B>) {
  return {};
}

/// Calls body(i) for i in [0, count).
template <class Body>
GAUSSID_INLINE void repeat(int count, const Body& body) {
  for (int i = 0; i < count; ++i) body(i);
}

template <class Body, int... I>
GAUSSID_INLINE void repeat_unrolled(std::integer_sequence<int, I...>, const Body& body) {
  (body(Fixed<I>{}), ...);
}

template <int N, class Body>
GAUSSID_INLINE void repeat(Fixed<N>, const Body& body) {
  repeat_unrolled(std::make_integer_sequence<int, N* static_cast<int>(N > 0)>{}, body);
}

/// Symmetric matrices are stored as their lower triangle, row by row.
GAUSSID_INLINE constexpr int triangle(int n) { return n * (n + 1) / 2; }
GAUSSID_INLINE constexpr int lower(int row, int col) { return triangle(row) + col; }

}  // namespace gaussid::math
