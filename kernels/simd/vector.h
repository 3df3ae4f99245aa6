#pragma once

// The vector types of the instruction set that this file is being compiled for.

#include <cstddef>
#include <cstdint>

#include "kernels/math/lane.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

/// A function that stays whole in a profile and has all that it calls inlined.
#define GAUSSID_STAGE __attribute__((flatten, noinline))

namespace gaussid::simd::GAUSSID_ISA {

using Floats = float __attribute__((vector_size(GAUSSID_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(GAUSSID_VECTOR_BYTES)));
using Ints = std::int32_t __attribute__((vector_size(GAUSSID_VECTOR_BYTES)));

inline constexpr int kLanes = math::kLaneCount<Floats>;

/// The side of a square of sums that fits in the registers beside its operands.
inline constexpr int kTile = GAUSSID_VECTOR_BYTES == 64 ? 4 : 3;

GAUSSID_INLINE Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

GAUSSID_INLINE Floats load_unaligned(const float* values) {
  Floats vector;
  __builtin_memcpy(&vector, values, sizeof vector);
  return vector;
}

GAUSSID_INLINE bool any(Ints mask) {
#if GAUSSID_VECTOR_BYTES == 32
  return _mm256_movemask_ps(reinterpret_cast<Floats>(mask)) != 0;
#elif GAUSSID_VECTOR_BYTES == 64 && defined(__AVX512F__)
  return _mm512_test_epi32_mask(reinterpret_cast<__m512i>(mask), reinterpret_cast<__m512i>(mask)) != 0;
#else
  std::int32_t bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= mask[lane];
  return bits != 0;
#endif
}

template <int... Lane>
GAUSSID_INLINE Floats look_up(const float* table, Ints index, std::integer_sequence<int, Lane...>) {
  return Floats{table[index[Lane]]...};
}

GAUSSID_INLINE Floats look_up(const float* table, Ints index) {
  return look_up(table, index, std::make_integer_sequence<int, kLanes>{});
}

template <int... Lane>
GAUSSID_INLINE Floats preceding(Floats before, Floats now, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(before, now, (kLanes - 1 + Lane)...);
}

/// For each lane of `now` the one before it, where the first follows the last of `before`.
GAUSSID_INLINE Floats preceding(Floats before, Floats now) {
  return preceding(before, now, std::make_integer_sequence<int, kLanes>{});
}

/// Hands out consecutive pieces of one allocation; without one, it only adds up their sizes.
class Arena {
 public:
  explicit Arena(void* memory) : memory_(static_cast<std::byte*>(memory)) {}

  template <class T>
  T* take(std::ptrdiff_t count) {
    T* piece = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + used_);
    used_ += (count * sizeof(T) + 63) / 64 * 64;
    return piece;
  }

  std::size_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

/// Far from the diagonal, shifted inverses underflow, and subnormal arithmetic is very slow on x86.
class FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | 0x8040U); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_;
#endif
};

/// Calls emit(i, j, Σ_t left(i, t) right(j, t)) for a tile of sums kept in registers; if Lower, only for j <= i.
template <int Rows, int Cols, bool Lower, class T = Floats, class Left, class Right, class Emit>
GAUSSID_INLINE void sum_products(int count, const Left& left, const Right& right, const Emit& emit) {
  using math::Fixed;
  const auto each = [](const auto& body) {
    math::repeat(Fixed<Rows>{}, [&]<int I>(Fixed<I> i) {
      math::repeat(Fixed<(Lower ? I + 1 : Cols)>{}, [&](auto j) { body(i, j); });
    });
  };
  T sums[Rows][Cols] = {};
  for (int t = 0; t < count; ++t) each([&](auto i, auto j) { sums[i][j] += left(i, t) * right(j, t); });
  each([&](auto i, auto j) { emit(i, j, sums[i][j]); });
}

}  // namespace gaussid::simd::GAUSSID_ISA
