// Functions of symmetric matrices of any moderate size, one matrix per lane.

#include "kernels/math/matrix_log.h"
#include "kernels/simd/entry_points.h"
#include "kernels/simd/tridiagonal_ql.h"

namespace gaussid::simd::GAUSSID_ISA {
namespace {

using math::lower;

template <class V>
class MatrixLanes {
  using Scalar = math::ScalarOf<V>;
  using Job = SpectralJob<Scalar>;
  static constexpr int kCount = math::kLaneCount<V>;
  static constexpr int kShiftGroup = math::shift_group(std::is_same_v<Scalar, double>);

 public:
  MatrixLanes(int n, Arena& arena)
      : n_(n),
        padded_((n + kTile - 1) / kTile * kTile),
        stride_(n | 1),
        ql_(n, arena),
        packed_(arena.take<V>(math::triangle(padded_))),
        result_(arena.take<V>(math::triangle(padded_))),
        whitener_(arena.take<V>(Index{padded_} * stride_)),
        square_(arena.take<V>(Index{padded_} * stride_)),
        product_(arena.take<V>(Index{padded_} * stride_ + kTile)),
        scratch_(arena.take<V>(math::log_scratch_length(n, math::shift_group(false)))) {}

  void run(const Job& job) {
    const Index area = Index{n_} * n_;
    for (Index first = 0; first < job.count; first += kCount) {
      const int count = static_cast<int>(math::smaller<Index>(kCount, job.count - first));
      load(job.matrices + first * area, count);
      if (job.whiteners != nullptr) {
        if (first == 0 || job.whitener_stride != 0) load_whiteners(job, first, count);
        whiten();
      }
      if (job.shifts != nullptr) {
        log_by_shifts(*job.shifts, job.extremes + 2 * first, count);
      } else if (job.function != MatrixFunction::identity) {
        apply(job, job.extremes + 2 * first, count);
      }
      store(job.function == MatrixFunction::identity ? packed_ : result_, job.out + first * area, count);
    }
  }

 private:
  /// One element of each lane's matrix. Spare lanes repeat the last.
  struct Gather {
    const Scalar* matrices[kCount];

    Gather(const Scalar* first, Index stride, int count) {
      for (int lane = 0; lane < kCount; ++lane) matrices[lane] = first + math::smaller(lane, count - 1) * stride;
    }
    template <int... Lane>
    V at(int index, std::integer_sequence<int, Lane...>) const {
      return V{matrices[Lane][index]...};
    }
    V operator[](int index) const { return at(index, std::make_integer_sequence<int, kCount>{}); }
  };

  GAUSSID_STAGE void load(const Scalar* matrices, int count) {
    const Gather gather(matrices, Index{n_} * n_, count);
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j <= i; ++j) packed_[lower(i, j)] = gather[i * n_ + j];
    }
  }

  void load_whiteners(const Job& job, Index first, int count) {
    const Gather gather(job.whiteners + first * job.whitener_stride, job.whitener_stride, count);
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) whitener_[i * stride_ + j] = gather[i * n_ + j];
    }
  }

  GAUSSID_STAGE void store(const V* packed, Scalar* out, int count) const {
    for (int i = 0; i < n_; ++i) {
      for (int lane = 0; lane < count; ++lane) {
        Scalar* const row = out + (Index{lane} * n_ + i) * n_;
        for (int j = 0; j <= i; ++j) row[j] = packed[lower(i, j)][lane];
        for (int j = i + 1; j < n_; ++j) row[j] = packed[lower(j, i)][lane];
      }
    }
  }

  /// Calls emit(i, j, row i of `left` · row j of `right`), also for some i and j in the padding.
  template <bool Lower, class Emit>
  void row_products(const V* left, const V* right, const Emit& emit) const {
    for (int row = 0; row < n_; row += kTile) {
      const auto a = [&](int i, int t) { return left[(row + i) * stride_ + t]; };
      for (int col = 0; col < (Lower ? row + 1 : n_); col += kTile) {
        const auto b = [&](int j, int t) { return right[(col + j) * stride_ + t]; };
        sum_products<kTile, kTile, false, V>(n_, a, b, [&](int i, int j, V sum) {
          if (Lower ? col + j <= row + i : col + j < n_) emit(row + i, col + j, sum);
        });
      }
    }
  }

  GAUSSID_STAGE void whiten() {
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j <= i; ++j) square_[i * stride_ + j] = square_[j * stride_ + i] = packed_[lower(i, j)];
    }
    row_products<false>(whitener_, square_, [&](int i, int j, V sum) { product_[i * stride_ + j] = sum; });
    row_products<true>(product_, whitener_, [&](int i, int j, V sum) { packed_[lower(i, j)] = sum; });
  }

  GAUSSID_STAGE void log_by_shifts(const math::LogShifts& shifts, double* extremes, int count) {
    const V divisor = normalize(packed_, math::triangle(n_));
    math::matrix_log<false, kShiftGroup>(n_, packed_, shifts, false, result_, scratch_);
    math::add_to_diagonal(n_, math::logarithm(divisor), result_);

    // The tridiagonal form is still there. Gershgorin's discs bound its eigenvalues from above, and its pivots stay
    // positive under a shift just if all eigenvalues exceed it.
    const V* const beside = scratch_;
    V ceiling{}, pivot = math::all<V>(1), least = pivot;
    for (int i = 0; i < n_; ++i) {
      const V reach = math::magnitude(beside[i]) + (i + 1 < n_ ? math::magnitude(beside[i + 1]) : V{});
      ceiling = math::larger(ceiling, packed_[lower(i, i)] + reach);
    }
    const V floor = ceiling * static_cast<Scalar>(1 / kLargestSingleCondition);
    for (int i = 0; i < n_; ++i) {
      pivot = packed_[lower(i, i)] - floor - beside[i] * beside[i] / pivot;
      least = math::smaller(least, pivot) > V{} ? least : V{};
    }
    for (int lane = 0; lane < count; ++lane, extremes += 2) {
      extremes[1] = static_cast<double>(ceiling[lane]) * divisor[lane];
      extremes[0] = least[lane] > 0 ? extremes[1] / kLargestSingleCondition : 0;
    }
  }

  /// Scales each lane by a power of two, which is exact, to a largest element near 1. Returns the divisors.
  static V normalize(V* values, int count) {
    V largest{}, divisor{};
    for (int i = 0; i < count; ++i) largest = math::larger(largest, math::magnitude(values[i]));
    for (int lane = 0; lane < kCount; ++lane) {
      constexpr double kTiny = sizeof(Scalar) == 4 ? 1e-37 : 1e-307;
      const int exponent = __builtin_ilogb(math::larger<double>(largest[lane], kTiny));
      divisor[lane] = static_cast<Scalar>(__builtin_ldexp(1.0, exponent));
    }
    const V factor = 1 / divisor;
    for (int i = 0; i < count; ++i) values[i] *= factor;
    return divisor;
  }

  GAUSSID_STAGE void apply(const Job& job, double* extremes, int count) {
    V* const beside = scratch_;
    V* const tau = beside + n_ + 1;
    V* const values = tau + n_;
    V* const spare = values + n_;
    const V divisor = normalize(packed_, math::triangle(n_));
    math::tridiagonalize(n_, packed_, beside, tau, spare);
    for (int i = 0; i < n_; ++i) values[i] = packed_[lower(i, i)];
    ql_.solve(values, beside + 1, square_, stride_);

    V smallest = values[0], largest = values[0];
    for (int i = 1; i < n_; ++i)
      smallest = math::smaller(smallest, values[i]), largest = math::larger(largest, values[i]);
    for (int lane = 0; lane < count; ++lane, extremes += 2) {
      const double unit = divisor[lane];
      extremes[0] = smallest[lane] * unit;
      extremes[1] = largest[lane] * unit;
      for (int i = 0; i < n_; ++i) {
        values[i][lane] =
            static_cast<Scalar>(spectral_value(job.function, job.exponent, values[i][lane] * unit, extremes[1]));
      }
    }
    // Scaled down again, since the reflections' intermediate values can be far larger than their result.
    const V size = normalize(values, n_);
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) product_[i * stride_ + j] = square_[i * stride_ + j] * values[j];
    }
    row_products<true>(product_, square_, [&](int i, int j, V sum) { result_[lower(i, j)] = sum; });
    math::reflect_back(n_, packed_, tau, result_, spare);
    for (int i = 0; i < math::triangle(n_); ++i) result_[i] *= size;
  }

  int n_, padded_, stride_;
  TridiagonalQl<V> ql_;
  V *packed_, *result_, *whitener_, *square_, *product_, *scratch_;
};

template <class V>
void run(const SpectralJob<math::ScalarOf<V>>& job) {
  [[maybe_unused]] const FlushSubnormals flush;
  Arena arena(job.workspace);
  MatrixLanes<V>(job.n, arena).run(job);
}

}  // namespace

GAUSSID_STAGE std::size_t spectral_workspace(int n) {
  Arena sizes(nullptr);
  const MatrixLanes<Doubles> lanes(n, sizes);
  return sizes.used();
}

GAUSSID_STAGE void spectral_single(const SpectralJob<float>& job) { run<Floats>(job); }
GAUSSID_STAGE void spectral_double(const SpectralJob<double>& job) { run<Doubles>(job); }

}  // namespace gaussid::simd::GAUSSID_ISA
