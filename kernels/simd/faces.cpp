// Local binary patterns, and the distances that are sums over pairs of values.

#include "kernels/simd/entry_points.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {
namespace {

constexpr int kVectors = kPairPanel / kLanes;

template <PairTerm Term>
GAUSSID_INLINE Floats term_of(float query, Floats gallery) {
  const Floats gap = gallery - query;
  if constexpr (Term == PairTerm::absolute) return reinterpret_cast<Floats>(reinterpret_cast<Ints>(gap) & 0x7fffffff);
  if constexpr (Term == PairTerm::square) return gap * gap;
  // Two empty bins add nothing.
  return gap * gap / (gallery + (query + 1e-30F));
}

template <PairTerm Term, int Queries>
GAUSSID_INLINE void sum_tile(const PairJob& job, Index first) {
  using Tile = Floats[Queries][kVectors];
  const auto each = [](const auto& body) {
    math::repeat(math::Fixed<Queries>{},
                 [&](auto q) { math::repeat(math::Fixed<kVectors>{}, [&](auto v) { body(q, v); }); });
  };
  Tile totals = {};
  for (Index group = 0, move = 0; group < job.groups; ++group) {
    const Floats* const gallery = reinterpret_cast<const Floats*>(job.panel) + group * job.group_length * kVectors;
    Tile nearest;
    each([&](int q, int v) { nearest[q][v] = math::all<Floats>(__builtin_inff()); });
    for (; move < job.move_ends[group]; ++move) {
      const float* const query = job.queries + first * job.query_stride + job.moves[move] * job.group_length;
      Tile sums = {};
      for (Index j = 0; j < job.group_length; ++j) {
        each([&](int q, int v) {
          sums[q][v] += term_of<Term>(query[q * job.query_stride + j], gallery[j * kVectors + v]);
        });
      }
      each([&](int q, int v) { nearest[q][v] = math::smaller(sums[q][v], nearest[q][v]); });
    }
    each([&](int q, int v) { totals[q][v] += job.roots ? math::square_root(nearest[q][v]) : nearest[q][v]; });
  }
  __builtin_memcpy(job.sums + first * kPairPanel, totals, sizeof totals);
}

template <PairTerm Term>
GAUSSID_STAGE void sum_pairs(const PairJob& job) {
  constexpr int kTogether = 8 / kVectors;
  Index first = 0;
  for (; first + kTogether <= job.query_count; first += kTogether) sum_tile<Term, kTogether>(job, first);
  for (; first < job.query_count; ++first) sum_tile<Term, 1>(job, first);
}

}  // namespace

void pair_sums(const PairJob& job) {
  if (job.term == PairTerm::absolute) sum_pairs<PairTerm::absolute>(job);
  if (job.term == PairTerm::square) sum_pairs<PairTerm::square>(job);
  if (job.term == PairTerm::chi_square) sum_pairs<PairTerm::chi_square>(job);
}

GAUSSID_STAGE void binary_patterns(const PatternJob& job) {
  const float* __restrict const center = job.centers;
  std::uint32_t* __restrict const codes = job.codes;
  for (Index x = 0; x < job.count; ++x) codes[x] = 0;
  for (int p = 0; p < job.points; ++p) {
    const PatternPoint point = job.circle[p];
    for (Index x = 0; x < job.count; ++x) {
      // Differences are interpolated, not levels: in a flat area they are exactly 0.
      float difference = 0;
      math::repeat(math::Fixed<4>{},
                   [&](int k) { difference += point.weights[k] * (center[x + point.offsets[k]] - center[x]); });
      codes[x] |= difference >= 0 ? 1U << p : 0U;
    }
  }
}

}  // namespace gaussid::simd::GAUSSID_ISA
