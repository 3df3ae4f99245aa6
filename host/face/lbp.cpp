#include <bit>
#include <cmath>
#include <numbers>

#include "host/core/parallel.h"
#include "host/core/ranges.h"
#include "host/core/vectors.h"
#include "host/face/face_describer.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

// A bin for every pattern of more points would be empty nearly always.
constexpr int kMostPointsInFull = 10;

bool is_uniform(const LbpOptions& options) { return options.uniform || options.points > kMostPointsInFull; }

Index bins_of(const LbpOptions& options) {
  return is_uniform(options) ? options.points * (options.points - 1) + 3 : 1 << options.points;
}

/// Pixels whose circle would leave the image have no pattern.
int margin_of(const LbpOptions& options) { return static_cast<int>(std::ceil(options.radius)); }

/// No ones; then each count of ones in one run, by where the run starts; all ones; and last, all other patterns.
Index uniform_bin(std::uint32_t code, int points) {
  const std::uint32_t starts = code & ~(code << 1U | code >> (points - 1));
  const int ones = std::popcount(code), runs = std::popcount(starts), all_ones = points * (points - 1) + 1;
  if (runs != 1) return ones == 0 ? 0 : all_ones + (runs > 1 ? 1 : 0);
  return 1 + (ones - 1) * points + (points - std::countr_zero(starts)) % points;
}

class Lbp {
 public:
  explicit Lbp(const DescriptorOptions& options) : options_(options.lbp), width_(options.width) {
    // Counterclockwise from the right. Rounding puts the points on the axes exactly on pixels.
    const auto rounded = [](double position) { return std::round(position * 1e5) / 1e5; };
    for (int p = 0; p < options_.points; ++p) {
      const double angle = 2 * std::numbers::pi * p / options_.points;
      const double y = rounded(-options_.radius * std::sin(angle)), x = rounded(options_.radius * std::cos(angle));
      const double down = y - std::floor(y), right = x - std::floor(x);
      simd::PatternPoint& point = circle_.emplace_back();
      for (int k = 0; k < 4; ++k) {
        const bool lower = k >= 2, later = k % 2 == 1;
        point.offsets[k] = static_cast<Index>(lower ? std::ceil(y) : std::floor(y)) * width_ +
                           static_cast<Index>(later ? std::ceil(x) : std::floor(x));
        // Multiples of 2^-15, so that on 8-bit levels every sum is exact and ties fall alike on every CPU.
        point.weights[k] =
            static_cast<float>(std::round(0x1p15 * (lower ? down : 1 - down) * (later ? right : 1 - right)) / 0x1p15);
      }
    }
  }

  void describe(ConstFloatRows levels, std::span<float> row) const {
    const Index margin = margin_of(options_), height = levels.rows() - 2 * margin, width = width_ - 2 * margin;
    const Index cells = options_.cells, bins = bins_of(options_);
    const bool uniform = is_uniform(options_);
    const Matrix<std::uint32_t> codes(height, width_);
    // Lines follow each other in memory, so one pass takes them all; the margins between get codes that go unused.
    simd::kernels().binary_patterns(
        {&levels(margin, margin), (height - 1) * width_ + width, circle_.data(), options_.points, codes.data()});
    std::fill(row.begin(), row.end(), 0);
    for (Index cell = 0; cell < cells * cells; ++cell) {
      const Range down = even_piece(height, cells, cell / cells), across = even_piece(width, cells, cell % cells);
      const std::span<float> histogram = row.subspan(cell * bins, bins);
      for (Index y = down.first; y < down.end(); ++y) {
        for (const std::uint32_t code : codes.row(y).subspan(across.first, across.count)) {
          ++histogram[uniform ? uniform_bin(code, options_.points) : code];
        }
      }
      scale(histogram, 1 / static_cast<double>(down.count * across.count));
    }
  }

 private:
  LbpOptions options_;
  Index width_;
  std::vector<simd::PatternPoint> circle_;
};

void check(const DescriptorOptions& options) {
  const LbpOptions& lbp = options.lbp;
  require_range("lbp-points", lbp.points, 2, 32);
  require_range("lbp-radius", lbp.radius, 0.5, 64.0);
  require_range("lbp-cells", lbp.cells, 1, 64);
  const int least = 2 * margin_of(lbp) + lbp.cells;
  if (options.has_size() && std::min(options.height, options.width) < least) {
    throw OptionError(fmt::format("size is {}x{}, but {} cells a side at radius {} need {} pixels each way",
                                  options.height, options.width, lbp.cells, lbp.radius, least));
  }
}

}  // namespace

const FaceDescriptor kLbp{
    check,
    [](const DescriptorOptions& options) { return bins_of(options.lbp) * options.lbp.cells * options.lbp.cells; },
    describer_of<Lbp>};

}  // namespace gaussid
