#pragma once

// The resizing filter, for the host and for CUDA threads.

#include <cstdint>

#include "kernels/math/lane.h"

namespace gaussid::math {

/// Added before truncating to a level. Exact halves are common, and must round up whatever the sum's last bits are.
inline constexpr double kLevelRounding = 0.5 + 1e-9;

/// Where a position outside a row lands when the row is mirrored at its ends, again and again.
template <class Integer>
GAUSSID_INLINE Integer mirrored_position(Integer position, Integer length) {
  const Integer folded = (position % (2 * length) + 2 * length) % (2 * length);
  return smaller(folded, 2 * length - 1 - folded);
}

/// Antialiased bicubic resampling of one axis: each output is a weighted run of taps() inputs.
struct Bicubic {
  int source, target;

  GAUSSID_INLINE int taps() const { return smaller(reach(), source); }

  /// Writes the output's weights and returns where its run starts. What falls outside is mirrored back into the run.
  GAUSSID_INLINE int write_weights(int output, double* weights) const {
    const double center = (output + 0.5) / scale() - 0.5, squeeze = shrink();
    const int start = static_cast<int>(std::floor(center - 2 / squeeze)) + 1, end = start + reach();
    const int count = taps(), first = smaller(larger(start, 0), source - count);
    for (int t = 0; t < count; ++t) weights[t] = 0;
    double total = 0;
    for (int position = start; position < end; ++position) {
      const double weight = cubic((center - position) * squeeze);
      weights[mirrored_position(position, source) - first] += weight;
      total += weight;
    }
    for (int t = 0; t < count; ++t) weights[t] /= total;
    return first;
  }

 private:
  GAUSSID_INLINE double scale() const { return static_cast<double>(target) / source; }
  GAUSSID_INLINE double shrink() const { return smaller(scale(), 1.0); }
  GAUSSID_INLINE int reach() const { return static_cast<int>(std::ceil(4 / shrink())); }

  GAUSSID_INLINE static double cubic(double distance) {
    const double t = std::abs(distance);
    if (t >= 2) return 0;
    return t <= 1 ? (1.5 * t - 2.5) * t * t + 1 : ((-0.5 * t + 2.5) * t - 4) * t + 2;
  }
};

/// The axis that shrinks more goes first.
inline bool height_goes_first(Bicubic vertical, Bicubic horizontal) {
  return std::int64_t{vertical.target} * horizontal.source <= std::int64_t{horizontal.target} * vertical.source;
}

}  // namespace gaussid::math
