#include "kernels/simd/entry_points.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {
namespace {

using math::Fixed;

constexpr int kVectors = kPanelRows / kLanes;
constexpr int kMostQueries = kScreenQueries / kVectors;  // Twelve sums fit in the registers.

/// For each lane, the products of its two 16-bit halves, added.
GAUSSID_INLINE Ints pair_products(Ints a, Ints b) {
#if GAUSSID_VECTOR_BYTES == 64 && defined(__AVX512BW__)
  return reinterpret_cast<Ints>(_mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif GAUSSID_VECTOR_BYTES == 32 && defined(__AVX2__)
  return reinterpret_cast<Ints>(_mm256_madd_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif GAUSSID_VECTOR_BYTES == 16 && defined(__SSE2__)
  return reinterpret_cast<Ints>(_mm_madd_epi16(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#else
  return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

/// Left alone, compilers form all products before they add any, and run out of registers.
GAUSSID_INLINE void add_now(Ints& sum, Ints term) {
  sum += term;
#ifdef __SSE2__
  asm volatile("" : "+v"(sum));
#endif
}

template <int Queries>
GAUSSID_STAGE void multiply_panel(const Ints* panel, const std::int32_t* queries, Index pairs, Ints* products) {
  Ints sums[Queries * kVectors] = {};
  for (Index pair = 0; pair < pairs; ++pair, panel += kVectors) {
    // A few queries wait for memory, and the hardware's own prefetch stops at every page.
    if constexpr (Queries <= 2) __builtin_prefetch(panel + Index{32} * kVectors);
    math::repeat(Fixed<Queries>{}, [&](auto q) {
      const Ints query = Ints{} + queries[q * pairs + pair];
      math::repeat(Fixed<kVectors>{}, [&](auto v) { add_now(sums[q * kVectors + v], pair_products(panel[v], query)); });
    });
  }
  math::repeat(Fixed<Queries * kVectors>{}, [&](auto i) { products[i] = sums[i]; });
}

template <int Queries>
Index screen_queries(const ScreenJob& job, int first, Index found) {
  for (Index panel = 0; panel < job.panel_count; ++panel) {
    Ints products[Queries * kVectors];
    multiply_panel<Queries>(reinterpret_cast<const Ints*>(job.panels) + panel * job.pairs * kVectors,
                            job.queries + first * job.pairs, job.pairs, products);
    const auto bounds_of = [&](int q, int v) {
      const Index row = panel * kPanelRows + Index{v} * kLanes;
      const Floats scaled = (to_floats(products[q * kVectors + v]) + job.slack) * load_unaligned(job.row_steps + row);
      return load_unaligned(job.row_floors + row) + job.query_floors[first + q] - scaled * job.query_steps[first + q];
    };
    for (int q = 0; q < Queries; ++q) {
      const float limit = job.limits[first + q];
      Ints near{};
      math::repeat(Fixed<kVectors>{}, [&](int v) { near |= bounds_of(q, v) <= limit; });
      if (!any(near)) continue;
      for (int row = 0; row < kPanelRows; ++row) {
        const float bound = bounds_of(q, row / kLanes)[row % kLanes];
        if (bound <= limit) job.candidates[found++] = {first + q, static_cast<int>(panel * kPanelRows + row), bound};
      }
    }
  }
  return found;
}

}  // namespace

Index screen(const ScreenJob& job) {
  Index found = 0;
  for (int first = 0; first < job.query_count; first += kMostQueries) {
    const int count = job.query_count - first < kMostQueries ? job.query_count - first : kMostQueries;
    math::repeat(Fixed<kMostQueries>{}, [&]<int I>(Fixed<I>) {
      if (count == I + 1) found = screen_queries<I + 1>(job, first, found);
    });
  }
  return found;
}

}  // namespace gaussid::simd::GAUSSID_ISA
