#pragma once

// A matrix that is too large for one thread, shared by some lanes of a warp: each holds every Lanes-th column in its
// registers. Its logarithm takes the steps of math::matrix_log.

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
  static constexpr int kShiftsAtOnce = Lanes < math::kMaxShifts ? Lanes : math::kMaxShifts;
  // Left to itself, the compiler keeps values from shared memory in registers, for which doubles leave no room.
  using Reloaded = std::conditional_t<std::is_same_v<T, double>, volatile T, T>;

 public:
  struct Shared {
    alignas(16) T reflectors[N][kPadded];
    alignas(16) T column[kPadded];
    alignas(16) T q[kPadded];
    T tau[N], diagonal[N], beside[N];
    T peak[kShiftsAtOnce][N | 1], decay[kShiftsAtOnce][N | 1];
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
    sum_shifted_inverses(shifts, scale_normalize);
    math::repeat(math::Fixed<kPhases>{}, [&](auto phase) {
      constexpr int kFirst = decltype(phase)::kValue * kPhaseRows;
      for (int k = math::larger(kFirst, 2); k < math::smaller(kFirst + kPhaseRows, N); ++k) {
        reflect<rows_touched(kFirst), N>(shared_.reflectors[k], shared_.tau[k]);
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
      own_v[s] = v[column_of(s)];
      along += own_q[s] * own_v[s];
    });
    const T correction = T{0.5} * tau * (tau * sum_over_lanes<Lanes>(along));
    math::repeat(slots, [&](auto s) { shared_.q[column_of(s)] = own_q[s] = tau * own_q[s] - correction * own_v[s]; });
    __syncwarp();
    math::repeat(math::Fixed<Size>{}, [&](auto i) {
      math::repeat(slots, [&](auto s) {
        if (i < Rows) a_[s][i] -= v[i] * own_q[s];
        if (s * Lanes < Rows) a_[s][i] -= static_cast<const Reloaded*>(shared_.q)[i] * own_v[s];
      });
    });
    __syncwarp();
  }

  template <int First>
  __device__ __forceinline__ void eliminate_row(int k) {
    constexpr int kRows = rows_touched(First);
    // By symmetry the row is column k, which one lane holds.
    if (lane_ == k % Lanes) {
      math::repeat(math::Fixed<kRows>{}, [&](auto i) { shared_.column[i] = a_[First / Lanes][i]; });
    }
    __syncwarp();
    T own[kSlots], squares = 0;
    math::repeat(math::Fixed<kSlots>{}, [&](auto s) {
      own[s] = column_of(s) < k ? shared_.column[column_of(s)] : 0;
      squares += own[s] * own[s];
    });
    const auto reflector = math::make_reflector(sum_over_lanes<Lanes>(squares), shared_.column[k - 1]);
    math::repeat(math::Fixed<kSlots>{}, [&](auto s) {
      shared_.reflectors[k][column_of(s)] = column_of(s) == k - 1 ? reflector.last : own[s];
    });
    if (lane_ == 0) {
      shared_.tau[k] = reflector.tau;
      shared_.beside[k] = reflector.image;
      shared_.diagonal[k] = shared_.column[k];
    }
    __syncwarp();
    reflect<kRows, kRows>(shared_.reflectors[k], reflector.tau);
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

  /// Each lane works out one shift's recurrences; then all lanes add every shift to their columns.
  __device__ __forceinline__ void sum_shifted_inverses(const math::LogShifts& shifts, bool scale_normalize) {
    const auto diagonal = [&](int i) { return shared_.diagonal[i]; };
    const T trace = math::tridiagonal_trace<Bordered>(N, diagonal, shared_.beside);
    for_elements([](int, int, T& element) { element = 0; });
    T sum_trace = 0;
    for (int first = 0; first < shifts.count; first += kShiftsAtOnce) {
      const int count = math::smaller(+kShiftsAtOnce, shifts.count - first);
      if (lane_ < count) {
        const T shift = shifts.shift[first + lane_] * trace, weight = -shifts.weight[first + lane_] * trace;
        math::shifted_inverses<Bordered, 1>(N, diagonal, shared_.beside, &shift, &weight, shared_.peak[lane_],
                                            shared_.decay[lane_]);
        for (int i = 0; i < N; ++i) sum_trace += shared_.peak[lane_][i];
      }
      __syncwarp();
      for (int s = 0; s < count; ++s) add_inverse(shared_.peak[s], shared_.decay[s]);
      __syncwarp();
    }
    const T offset = math::log_offset(N, trace, sum_over_lanes<Lanes>(sum_trace), shifts, scale_normalize);
    for_elements([&](int row, int col, T& element) { element += row == col ? offset : 0; });
  }

  __device__ __forceinline__ void add_inverse(const Reloaded* peak, const Reloaded* decay) {
    math::repeat(math::Fixed<kSlots>{}, [&](auto slot) {
      constexpr int kFirst = decltype(slot)::kValue * Lanes;
      constexpr int kLast = (kFirst + Lanes < N ? kFirst + Lanes : N) - 1;
      const int col = column_of(slot);
      T below = 0, above = 0;
      math::repeat(math::Fixed<N - kFirst>{}, [&](auto step) {
        const int i = kFirst + step;
        below = i <= kLast && i == col ? peak[i] : below * decay[i];
        a_[slot][i] += below;
      });
      math::repeat(math::Fixed<kLast>{}, [&](auto step) {
        const int i = kLast - step;
        above = i >= kFirst && i == col ? decay[i] : above * decay[i];
        a_[slot][i - 1] += above * peak[i - 1];
      });
    });
  }

  Shared& shared_;
  int lane_;
  T a_[kSlots][N];
};

}  // namespace gaussid::cuda
