#pragma once

// A matrix that is too large for one thread, shared by some lanes of a warp: each holds every Lanes-th column in its
// registers. Its logarithm takes the steps of math::matrix_log.

#include <algorithm>

#include "kernels/cuda/threads.cuh"
#include "kernels/math/matrix_log.h"

namespace gaussid::cuda {

template <class T, int N, bool Bordered, int Lanes>
class LaneMatrix {
  static constexpr int kSlots = (N + Lanes - 1) / Lanes;
  static constexpr int kPadded = kSlots * Lanes;
  // Registers need fixed indices. Steps are grouped by the rows that they touch, this many more in each group.
  static constexpr int kPhaseRows = 8;
  static constexpr int kPhases = (N + kPhaseRows - 1) / kPhaseRows;
  static_assert(math::kMaxShifts % 4 == 0);
  // Left to itself, the compiler keeps values from shared memory in registers, for which doubles leave no room.
  using Reloaded = std::conditional_t<std::is_same_v<T, double>, volatile T, T>;

  /// Reflector k, of that phase, has room for the phase's rows.
  GAUSSID_INLINE static constexpr int reflector_start(int phase, int k) {
    return kPhaseRows * (kPhaseRows * math::triangle(phase) + (k - phase * kPhaseRows) * (phase + 1));
  }

 public:
  struct Shared {
    alignas(16) T reflectors[reflector_start(kPhases - 1, N)];
    alignas(16) T decay[N][math::kMaxShifts];
    /// In turn: a column and q; the peaks; the lower triangle of the tridiagonal matrix's logarithm; q again.
    alignas(16) T scratch[std::max({2 * kPadded, N* math::kMaxShifts, math::triangle(N)})];
    alignas(16) T diagonal[N];
    alignas(16) T beside[N];
    T tau[N];

    __device__ T* q() { return scratch; }
    __device__ T* column() { return scratch + kPadded; }
    __device__ T* peak(int row) { return scratch + row * math::kMaxShifts; }
  };

  __device__ LaneMatrix(Shared& shared, int lane) : shared_(shared), lane_(lane) {}

  /// Calls body(row, col, element) for this lane's elements; col may be past N.
  template <class Body>
  __device__ __forceinline__ void for_elements(const Body& body) {
    math::repeat(math::Fixed<kSlots>{}, [&](auto slot) {
      math::repeat(math::Fixed<N>{}, [&](auto row) { body(row, column_of(slot), a_[slot][row]); });
    });
  }

  __device__ __forceinline__ void take_log(const math::LogShifts& shifts, bool scale_normalize) {
    tridiagonalize();
    take_tridiagonal_log(shifts, scale_normalize);
    math::repeat(math::Fixed<kPhases>{}, [&](auto phase) {
      constexpr int kFirst = decltype(phase)::kValue * kPhaseRows;
      for (int k = math::larger(kFirst, 2); k < math::smaller(kFirst + kPhaseRows, N); ++k) {
        reflect<rows_touched(kFirst), N>(shared_.reflectors + reflector_start(phase, k), shared_.tau[k]);
      }
    });
  }

 private:
  __device__ static constexpr int rows_touched(int first) { return first + kPhaseRows < N ? first + kPhaseRows : N; }
  __device__ int column_of(int slot) const { return slot * Lanes + lane_; }

  /// A = H A H over the leading Size x Size block, where v is zero from row Rows on.
  template <int Rows, int Size>
  __device__ __forceinline__ void reflect(const Reloaded* v, T tau) {
    constexpr int kActive = (Size + Lanes - 1) / Lanes;
    const math::Fixed<kActive> slots;
    T own_v[kActive], own_q[kActive] = {}, along = 0;
    math::repeat(math::Fixed<Rows>{},
                 [&](auto i) { math::repeat(slots, [&](auto s) { own_q[s] += a_[s][i] * v[i]; }); });
    math::repeat(slots, [&](auto s) {
      own_v[s] = column_of(s) < Rows ? v[column_of(s)] : 0;
      if (s * Lanes < Rows) along += own_q[s] * own_v[s];
    });
    const T correction = T{0.5} * tau * (tau * sum_over_lanes<Lanes>(along));
    math::repeat(slots, [&](auto s) { shared_.q()[column_of(s)] = own_q[s] = tau * own_q[s] - correction * own_v[s]; });
    __syncwarp();
    math::repeat(math::Fixed<Size>{}, [&](auto i) {
      math::repeat(slots, [&](auto s) {
        if (i < Rows) a_[s][i] -= v[i] * own_q[s];
        if (s * Lanes < Rows) a_[s][i] -= static_cast<const Reloaded*>(shared_.q())[i] * own_v[s];
      });
    });
    __syncwarp();
  }

  template <int First>
  __device__ __forceinline__ void eliminate_row(int k) {
    constexpr int kRows = rows_touched(First);
    constexpr math::Fixed<(kRows + Lanes - 1) / Lanes> kActive;
    T* const v = shared_.reflectors + reflector_start(First / kPhaseRows, k);
    // By symmetry the row is column k, which one lane holds.
    if (lane_ == k % Lanes) {
      math::repeat(math::Fixed<kRows>{}, [&](auto i) { shared_.column()[i] = a_[First / Lanes][i]; });
    }
    __syncwarp();
    T own[kSlots], squares = 0;
    math::repeat(kActive, [&](auto s) {
      own[s] = column_of(s) < k ? shared_.column()[column_of(s)] : 0;
      squares += own[s] * own[s];
    });
    const auto reflector = math::make_reflector(sum_over_lanes<Lanes>(squares), shared_.column()[k - 1]);
    math::repeat(kActive, [&](auto s) {
      if (column_of(s) < kRows) v[column_of(s)] = column_of(s) == k - 1 ? reflector.last : own[s];
    });
    if (lane_ == 0) {
      shared_.tau[k] = reflector.tau;
      shared_.beside[k] = reflector.image;
      shared_.diagonal[k] = shared_.column()[k];
    }
    __syncwarp();
    reflect<kRows, kRows>(v, reflector.tau);
  }

  __device__ __forceinline__ void tridiagonalize() {
    math::repeat(math::Fixed<kPhases>{}, [&](auto phase) {
      constexpr int kFirst = (kPhases - 1 - decltype(phase)::kValue) * kPhaseRows;
      for (int k = rows_touched(kFirst) - 1; k >= math::larger(kFirst, 2); --k) eliminate_row<kFirst>(k);
    });
    if (lane_ < 2) {
      shared_.diagonal[lane_] = lane_ == 0 ? a_[0][0] : a_[0][1];
      shared_.beside[lane_] = lane_ == 0 ? 0 : a_[0][0];
    }
    __syncwarp();
  }

  /// A lane for each shift works out its inverse's recurrences. Returns the trace of this lane's inverses.
  __device__ __forceinline__ T describe_inverses(const math::LogShifts& shifts, T trace) {
    constexpr math::Fixed<N> kSize;
    T inverses_trace = 0;
    for (int s = lane_; s < quads_of(shifts) * 4; s += Lanes) {
      const T shift = shifts.shift[math::smaller(s, shifts.count - 1)] * trace;
      const T weight = s < shifts.count ? -shifts.weight[s] * trace : 0;
      T peak[N], decay[N];
      math::shifted_inverses<Bordered, 1>(
          kSize, [&](int i) { return shared_.diagonal[i]; }, shared_.beside, &shift, &weight, peak, decay);
      math::repeat(kSize, [&](auto i) {
        shared_.peak(i)[s] = peak[i];
        shared_.decay[i][s] = i == 0 ? 1 : decay[i];
        inverses_trace += peak[i];
      });
    }
    __syncwarp();
    return inverses_trace;
  }

  /// Each lane walks down its columns from the diagonal, with every shift at once, and leaves their sums in the
  /// triangle.
  __device__ __forceinline__ void sum_inverses(int quads) {
    const auto for_quads = [&](const auto& body) {
      math::repeat(math::Fixed<math::kMaxShifts / 4>{}, [&](auto quad) {
        if (quad < quads) body(4 * quad);
      });
    };
    T entries[kSlots][math::kMaxShifts] = {};
    math::repeat(math::Fixed<kSlots>{}, [&](auto slot) {
      const T* const peak = shared_.peak(math::smaller(column_of(slot), N - 1));
      for_quads([&](int first) {
        math::repeat(math::Fixed<4>{}, [&](int k) { entries[slot][first + k] = peak[first + k]; });
      });
    });
    __syncwarp();
    math::repeat(math::Fixed<kSlots>{}, [&](auto last) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
      for (int row = last * Lanes; row < math::smaller((last + 1) * Lanes, +N); ++row) {
        const auto started = last + math::Fixed<1>{};
        T sums[kSlots] = {};
        for_quads([&](int first) {
          math::repeat(started, [&](auto slot) {
            // Row 0 of the decays stands for ones.
            const T* const decay = shared_.decay[slot < last || row > column_of(slot) ? row : 0] + first;
            T* const four = entries[slot] + first;
            math::repeat(math::Fixed<4>{}, [&](int k) { four[k] *= decay[k]; });
            sums[slot] += (four[0] + four[1]) + (four[2] + four[3]);
          });
        });
        math::repeat(started, [&](auto slot) {
          if (slot < last || row >= column_of(slot)) shared_.scratch[math::lower(row, column_of(slot))] = sums[slot];
        });
      }
    });
    __syncwarp();
  }

  __device__ __forceinline__ void take_tridiagonal_log(const math::LogShifts& shifts, bool scale_normalize) {
    const T trace = math::tridiagonal_trace<Bordered>(
        math::Fixed<N>{}, [&](int i) { return shared_.diagonal[i]; }, shared_.beside);
    const T sum_trace = sum_over_lanes<Lanes>(describe_inverses(shifts, trace));
    const T offset = math::log_offset(N, trace, sum_trace, shifts, scale_normalize);
    sum_inverses(quads_of(shifts));
    for (int i = lane_; i < N; i += Lanes) shared_.scratch[math::lower(i, i)] += offset;
    __syncwarp();
    for_elements([&](int row, int col, T& element) {
      // Columns past the last repeat it, and never reach the others.
      const int inside = math::smaller(col, N - 1);
      element = shared_.scratch[row >= inside ? math::lower(row, inside) : math::lower(inside, row)];
    });
    __syncwarp();
  }

  __device__ static int quads_of(const math::LogShifts& shifts) { return (shifts.count + 3) / 4; }

  Shared& shared_;
  int lane_;
  T a_[kSlots][N];
};

}  // namespace gaussid::cuda
