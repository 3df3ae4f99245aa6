#include "host/fuse/image_wavelet.h"

#include <cmath>

namespace gaussid {
namespace {

// Daubechies' low-pass decomposition filters.
constexpr std::array<float, 2> kHaar{0.70710678F, 0.70710678F};
constexpr std::array<float, 4> kDb2{-0.12940952F, 0.22414387F, 0.83651630F, 0.48296291F};
constexpr std::array<float, 8> kDb4{-0.01059740F, 0.03288301F, 0.03084138F, -0.18703481F,
                                    -0.02798377F, 0.63088077F, 0.71484657F, 0.23037781F};

Index mirrored(Index position, Index size) {
  const Index folded = (position % (2 * size) + 2 * size) % (2 * size);
  return std::min(folded, 2 * size - 1 - folded);
}

/// Coefficient k of a signal x is the sum of filter[j] x[2k + 1 - j]. The inverse is the transpose of that.
template <std::size_t Taps>
class Transform {
 public:
  explicit Transform(const std::array<float, Taps>& low) : low_(low) {
    for (Index j = 0; j < kTaps; ++j) high_[j] = j % 2 == 0 ? -low[kTaps - 1 - j] : low[kTaps - 1 - j];
  }

  /// Details are chosen and turned back along their row as soon as they exist, so few are ever stored.
  void fuse(FloatRows first, ConstFloatRows second, int levels) const {
    if (levels == 0) {
      for (Index y = 0; y < first.rows(); ++y) {
        for (Index x = 0; x < first.cols(); ++x) first(y, x) = (first(y, x) + second(y, x)) / 2;
      }
      return;
    }
    const Index rows = halved(first.rows()), cols = halved(first.cols()), width = first.cols();
    const Matrix<float> coarse(rows, cols), second_coarse(rows, cols), across(rows, cols);
    const Matrix<float> lows(rows, width + 1), highs(rows, width + 1), details(3, cols), rivals(3, cols);
    std::vector<float> line(width + 2 * kTaps);
    for (Index k = 0; k < rows; ++k) {
      const auto analyze = [&](ConstFloatRows image, FloatRows approximation, FloatRows detail) {
        filter_down(image, k, low_, line);
        split(line, approximation.row(k), detail.row(0));
        filter_down(image, k, high_, line);
        split(line, detail.row(1), detail.row(2));
      };
      analyze(first, coarse, details);
      analyze(second, second_coarse, rivals);
      for (Index i = 0; i < 3 * cols; ++i) {
        const float own = details.data()[i], rival = rivals.data()[i];
        details.data()[i] = std::abs(own) >= std::abs(rival) ? own : rival;
      }
      copy(details.row_range(0, 1), across.row_range(k, 1));
      merge(details.row(1), details.row(2), highs.row(k));
    }
    fuse(coarse, second_coarse, levels - 1);
    for (Index k = 0; k < rows; ++k) merge(coarse.row(k), across.row(k), lows.row(k));
    for (Index y = 0; y < first.rows(); ++y) {
      float* __restrict out = &first(y, 0);
      for (Index x = 0; x < width; ++x) out[x] = sample(&lows(y / 2, x), &highs(y / 2, x), lows.stride(), y % 2);
    }
  }

 private:
  static constexpr Index kTaps = Taps;
  using Filter = std::array<float, Taps>;

  static Index halved(Index size) { return (size + kTaps - 1) / 2; }

  /// Coefficient k of every column, with kTaps mirrored columns on each side.
  static void filter_down(ConstFloatRows image, Index k, Filter filter, std::span<float> line) {
    std::array<const float*, Taps> rows{};
    for (Index j = 0; j < kTaps; ++j) rows[j] = &image(mirrored(2 * k + 1 - j, image.rows()), 0);
    float* __restrict out = &line[kTaps];
    for (Index x = 0; x < image.cols(); ++x) {
      float sum = 0;
      for (Index j = 0; j < kTaps; ++j) sum += filter[j] * rows[j][x];
      out[x] = sum;
    }
    for (Index j = 0; j < kTaps; ++j) {
      for (const Index x : {-1 - j, image.cols() + j}) out[x] = out[mirrored(x, image.cols())];
    }
  }

  void split(std::span<const float> line, std::span<float> lows, std::span<float> highs) const {
    for (Index k = 0; k < std::ssize(lows); ++k) {
      float low = 0, high = 0;
      for (Index j = 0; j < kTaps; ++j) {
        low += low_[j] * line[kTaps + 2 * k + 1 - j];
        high += high_[j] * line[kTaps + 2 * k + 1 - j];
      }
      lows[k] = low;
      highs[k] = high;
    }
  }

  /// Sample 2k + parity of a signal, from its coefficients k and on.
  float sample(const float* lows, const float* highs, Index stride, Index parity) const {
    float sum = 0;
    for (Index m = 0; m < kTaps / 2; ++m) {
      sum += low_[2 * m + 1 - parity] * lows[m * stride] + high_[2 * m + 1 - parity] * highs[m * stride];
    }
    return sum;
  }

  /// Writes whole pairs of samples, so `line` is one longer than the signal.
  void merge(std::span<const float> lows, std::span<const float> highs, std::span<float> line) const {
    for (Index k = 0; k < std::ssize(line) / 2; ++k) {
      const float even = sample(&lows[k], &highs[k], 1, 0), odd = sample(&lows[k], &highs[k], 1, 1);
      line[2 * k] = even;
      line[2 * k + 1] = odd;
    }
  }

  Filter low_, high_{};
};

}  // namespace

void fuse_by_wavelet(FloatRows visible, ConstFloatRows thermal, Wavelet wavelet, int levels) {
  switch (wavelet) {
    case Wavelet::haar:
      return Transform(kHaar).fuse(visible, thermal, levels);
    case Wavelet::db2:
      return Transform(kDb2).fuse(visible, thermal, levels);
    case Wavelet::db4:
      return Transform(kDb4).fuse(visible, thermal, levels);
  }
}

}  // namespace gaussid
