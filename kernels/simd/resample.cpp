// Resampling of one axis of an RGB image, in double precision: exact halves are common, and must round alike
// everywhere.

#include "kernels/math/bicubic.h"
#include "kernels/simd/entry_points.h"
#include "kernels/simd/vector.h"

namespace gaussid::simd::GAUSSID_ISA {
namespace {

GAUSSID_INLINE std::uint8_t to_level(double shifted) {
  return static_cast<std::uint8_t>(math::smaller(math::larger(static_cast<int>(shifted), 0), 255));
}

}  // namespace

GAUSSID_STAGE void resample_height(const ResampleJob& job) {
  const Index length = Index{3} * job.width;
  double* __restrict const sums = job.scratch;
  for (Index y = 0; y < job.outputs; ++y) {
    for (Index i = 0; i < length; ++i) sums[i] = math::kLevelRounding;
    for (int t = 0; t < job.taps; ++t) {
      const double weight = job.weights[y * job.taps + t];
      const std::uint8_t* __restrict const in = job.in + (job.first[y] + t) * length;
      for (Index i = 0; i < length; ++i) sums[i] += weight * in[i];
    }
    std::uint8_t* __restrict const out = job.out + y * length;
    for (Index i = 0; i < length; ++i) out[i] = to_level(sums[i]);
  }
}

GAUSSID_STAGE void resample_width(const ResampleJob& job) {
  // A pixel's channels fill three lanes. The fourth takes along the next pixel's red, and is then overwritten.
  using Pixel = double __attribute__((vector_size(32), aligned(8)));
  constexpr int kRun = 64, kTogether = 4;
  const Index length = Index{3} * job.width;
  double* __restrict const row = job.scratch;
  for (Index y = 0; y < job.height; ++y) {
    const std::uint8_t* __restrict const in = job.in + y * length;
    for (Index i = 0; i < length; ++i) row[i] = in[i];
    for (int start = 0; start < job.outputs; start += kRun) {
      const int count = math::smaller(kRun, job.outputs - start);
      double sums[3 * kRun + 1];
      for (int x = 0; x < count; x += kTogether) {
        const double* weights[kTogether];
        const double* pixels[kTogether];
        Pixel sum[kTogether];
        math::repeat(math::Fixed<kTogether>{}, [&](auto k) {
          const Index output = math::smaller(start + x + k, job.outputs - 1);
          weights[k] = job.weights + output * job.taps;
          pixels[k] = row + Index{3} * job.first[output];
          sum[k] = Pixel{} + math::kLevelRounding;
        });
        for (Index t = 0; t < job.taps; ++t) {
          math::repeat(math::Fixed<kTogether>{},
                       [&](auto k) { sum[k] += weights[k][t] * *reinterpret_cast<const Pixel*>(pixels[k] + 3 * t); });
        }
        math::repeat(math::Fixed<kTogether>{},
                     [&](auto k) { __builtin_memcpy(sums + Index{3} * (x + k), &sum[k], sizeof(Pixel)); });
      }
      std::uint8_t* __restrict const out = job.out + 3 * (y * job.outputs + start);
      for (int i = 0; i < 3 * count; ++i) out[i] = to_level(sums[i]);
    }
  }
}

}  // namespace gaussid::simd::GAUSSID_ISA
