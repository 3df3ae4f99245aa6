#pragma once

// The eigendecomposition of a tridiagonal matrix per lane, by QL steps with explicit Wilkinson shifts. Every lane
// works on its own next eigenvalue; where it has finished, its off-diagonal is zero and the rotations do nothing.

#include "kernels/math/householder.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {

template <class V>
class TridiagonalQl {
  using Scalar = math::ScalarOf<V>;
  static constexpr int kCount = math::kLaneCount<V>;
  static constexpr bool kSingle = std::is_same_v<Scalar, float>;
  static constexpr Scalar kConverged = kSingle ? 0x1p-24 : 0x1p-53, kZero = kSingle ? 1e-17 : 1e-140;
  // Rotations wait until this many sweeps can be applied to each eigenvector row while it is in the cache.
  static constexpr int kHeldSweeps = 6;

 public:
  TridiagonalQl(int n, Arena& arena)
      : n_(n), rotations_(arena.take<Rotation>(std::ptrdiff_t{kHeldSweeps} * n)), d_(arena.take<V>(n)) {}

  /// The matrix, of norm about 1, has its diagonal in `values` and element (i + 1, i) in e[i]; `e` is destroyed.
  /// Column i of `vectors` belongs to values[i].
  GAUSSID_STAGE void solve(V* values, V* e, V* vectors, int stride) {
    for (int i = 0; i < n_; ++i) {
      d_[i] = values[i];
      for (int j = 0; j < n_; ++j) vectors[i * stride + j] = math::all<V>(i == j ? 1 : 0);
    }
    e[n_ - 1] = V{};
    int next[kCount] = {};
    V shifted_by{};
    for (int sweeps = 0;; ++sweeps) {
      int first = n_ - 1;
      V top{}, second{}, between{};
      for (int lane = 0; lane < kCount; ++lane) {
        int& l = next[lane];
        // Only NaN can reach the limit on sweeps.
        for (; l < n_ && (math::magnitude(e[l][lane]) <= kConverged || sweeps > 30 * n_); ++l) {
          e[l][lane] = 0;
          values[l][lane] = d_[l][lane] + shifted_by[lane];
        }
        if (l == n_) continue;
        first = math::smaller(first, l);
        top[lane] = d_[l][lane], second[lane] = d_[l + 1][lane], between[lane] = e[l][lane];
      }
      if (first == n_ - 1) break;
      const V half_gap = (second - top) * Scalar{0.5};
      const V radius = math::square_root(half_gap * half_gap + between * between + kZero * kZero);
      const V shift = top - between * between / (half_gap + (half_gap < V{} ? -radius : radius));
      shifted_by += shift;
      sweep(first, shift, e);
      if (held_ == kHeldSweeps) rotate(vectors, stride);
    }
    rotate(vectors, stride);
  }

 private:
  struct Rotation {
    V cosine, sine;
  };

  void sweep(int first, V shift, V* e) {
    Rotation* const rotations = rotations_ + held_ * n_;
    firsts_[held_++] = first;
    V p = d_[n_ - 1] - shift, c = math::all<V>(1), s{};
    for (int i = n_ - 2; i >= first; --i) {
      const V diagonal = d_[i] - shift, g = c * e[i], h = c * p;
      const auto coupled = math::magnitude(e[i]) > math::all<V>(kZero);
      const V radius = math::square_root(p * p + e[i] * e[i]), inverse = 1 / (coupled ? radius : math::all<V>(1));
      e[i + 1] = s * (coupled ? radius : p);
      s = coupled ? e[i] * inverse : V{};
      c = coupled ? p * inverse : math::all<V>(1);
      p = c * diagonal - s * g;
      d_[i + 1] = h + s * (c * g + s * diagonal);
      rotations[i] = {c, s};
    }
    e[first] = s * p;
    d_[first] = c * p;
  }

  void rotate(V* vectors, int stride) {
    math::for_row_blocks(0, n_, [&]<int Rows>(int first_row, math::Fixed<Rows> rows) {
      V* const block = vectors + first_row * stride;
      for (int sweep = 0; sweep < held_; ++sweep) {
        V carried[Rows];
        math::repeat(rows, [&](auto r) { carried[r] = block[r * stride + n_ - 1]; });
        const Rotation* const rotations = rotations_ + sweep * n_;
        const int first = firsts_[sweep];
        for (int i = n_ - 2; i >= first; --i) {
          const Rotation turn = rotations[i];
          math::repeat(rows, [&](auto r) {
            V* const pair = block + r * stride + i;
            const V left = pair[0];
            pair[1] = turn.sine * left + turn.cosine * carried[r];
            carried[r] = turn.cosine * left - turn.sine * carried[r];
          });
        }
        math::repeat(rows, [&](auto r) { block[r * stride + first] = carried[r]; });
      }
    });
    held_ = 0;
  }

  int n_;
  Rotation* rotations_;
  V* d_;
  int held_ = 0, firsts_[kHeldSweeps] = {};
};

}  // namespace gaussid::simd::GAUSSID_ISA
