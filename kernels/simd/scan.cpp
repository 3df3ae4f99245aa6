// Passes over rows of distances, the probe of the machine's peak rate, and this instruction set's table.

#include "kernels/simd/entry_points.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {
namespace {

constexpr int kUnroll = 4;
constexpr Index kStep = Index{kUnroll} * kLanes;
constexpr math::Fixed<kUnroll> kUnrolled;

GAUSSID_STAGE Index count_below(const float* values, Index count, float limit) {
  Ints negated[kUnroll] = {};
  Index i = 0, total = 0;
  for (; i + kStep <= count; i += kStep) {
    math::repeat(kUnrolled, [&](Index u) { negated[u] += load_unaligned(values + i + u * kLanes) < limit; });
  }
  const Ints sum = negated[0] + negated[1] + negated[2] + negated[3];
  for (int lane = 0; lane < kLanes; ++lane) total -= sum[lane];
  for (; i < count; ++i) total += values[i] < limit ? 1 : 0;
  return total;
}

GAUSSID_STAGE Index find_below(const float* values, Index count, float limit) {
  Index i = 0;
  for (; i + kStep <= count; i += kStep) {
    Ints below{};
    math::repeat(kUnrolled, [&](Index u) { below |= load_unaligned(values + i + u * kLanes) < limit; });
    if (any(below)) break;
  }
  while (i < count && !(values[i] < limit)) ++i;
  return i;
}

GAUSSID_STAGE float largest(const float* values, Index count) {
  float result = -__builtin_inff();
  Floats best[kUnroll];
  for (Floats& vector : best) vector = math::all<Floats>(result);
  Index i = 0;
  for (; i + kStep <= count; i += kStep) {
    math::repeat(kUnrolled, [&](Index u) { best[u] = math::larger(best[u], load_unaligned(values + i + u * kLanes)); });
  }
  const Floats all = math::larger(math::larger(best[0], best[1]), math::larger(best[2], best[3]));
  for (int lane = 0; lane < kLanes; ++lane) result = math::larger(result, all[lane]);
  for (; i < count; ++i) result = math::larger(result, values[i]);
  return result;
}

GAUSSID_STAGE double spin_multiply_adds(Index rounds) {
  constexpr int kChains = 12;
  volatile float opaque = 0.5F;
  const auto factor = math::all<Floats>(opaque);
  Floats chains[kChains];
  for (Floats& chain : chains) chain = math::all<Floats>(opaque);
  for (Index round = 0; round < rounds; ++round) {
    math::repeat(math::Fixed<kChains>{}, [&](auto c) { chains[c] = chains[c] * factor + factor; });
  }
  math::repeat(math::Fixed<kChains>{}, [&](auto c) { opaque = chains[c][0]; });
  return 2.0 * kChains * kLanes * static_cast<double>(rounds);
}

}  // namespace

extern const Kernels kKernels{describe_workspace,
                              describe,
                              spectral_workspace,
                              spectral_single,
                              spectral_double,
                              resample_height,
                              resample_width,
                              levels_of_pixels,
                              pixels_of_levels,
                              bytes_of_gray_pixels,
                              pair_sums,
                              binary_patterns,
                              count_below,
                              find_below,
                              largest,
                              screen,
                              spin_multiply_adds};

}  // namespace gaussid::simd::GAUSSID_ISA
