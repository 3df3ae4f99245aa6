// A Gabor kernel is a wave down the image times a wave across it, so the responses at the nodes are two matrix
// products. Its term exp(-σ²/2), 3e-9, only cancels the response to a constant; the mean level is removed instead.

#include <numbers>

#include "host/core/parallel.h"
#include "host/core/ranges.h"
#include "host/core/vectors.h"
#include "host/face/face_describer.h"
#include "kernels/algebra/algebra.h"
#include "kernels/math/bicubic.h"

namespace gaussid {
namespace {

using std::numbers::pi;

constexpr int kScales = 5, kOrientations = 8;
static_assert(kScales * kOrientations == GaborOptions::kJetLength);
// Orientations μ and 8 - μ differ only in the sign of the wave across, and share their products.
constexpr int kWaves = kOrientations / 2 + 1;
constexpr double kSigma = 2 * pi, kReachInDeviations = 5;
constexpr Index kNodesPerRun = 16;

/// The filters of some neighboring nodes on one axis, over the pixels that they reach.
struct Run {
  Range nodes, pixels;
  Matrix<float> weights;  ///< For each wave: a row of cosines for each node, then one of sines for each.
};

std::vector<Run> runs_along(Index length, const GaborOptions& options, double frequency, bool down) {
  const double deviation = kSigma / frequency;
  const auto reach = static_cast<Index>(kReachInDeviations * deviation);
  const Index count = options.nodes_along(length);
  const auto position = [&](Index node) { return std::min<Index>(options.step / 2, length - 1) + node * options.step; };
  std::vector<Run> runs;
  for (Index piece = 0; piece < pieces(count, kNodesPerRun); ++piece) {
    const Range nodes = even_piece(count, pieces(count, kNodesPerRun), piece);
    const Index first = std::max<Index>(position(nodes.first) - reach, 0);
    const Range pixels{first, std::min(position(nodes.end() - 1) + reach + 1, length) - first};
    const Matrix<double> weights(kWaves * nodes.count * 2, pixels.count);
    for (Index wave = 0; wave < kWaves; ++wave) {
      const double angle = pi * static_cast<double>(wave) / kOrientations,
                   k = frequency * (down ? std::sin(angle) : std::cos(angle));
      for (Index offset = -reach; offset <= reach; ++offset) {
        const auto x = static_cast<double>(offset);
        const double envelope = std::exp(-x * x / (2 * deviation * deviation)) / deviation;
        const double cosine = envelope * std::cos(k * x), sine = envelope * std::sin(k * x);
        for (Index n = 0; n < nodes.count; ++n) {
          const Index column = math::mirrored_position(position(nodes.first + n) + offset, length) - first;
          weights(2 * wave * nodes.count + n, column) += cosine;
          weights((2 * wave + 1) * nodes.count + n, column) += sine;
        }
      }
    }
    runs.push_back({nodes, pixels, Matrix<float>::copy_of(weights)});
  }
  return runs;
}

class Gabor {
 public:
  explicit Gabor(const DescriptorOptions& options) : options_(options.gabor) {
    for (int scale = 0; scale < kScales; ++scale) {
      const double frequency = pi / 2 / std::pow(std::numbers::sqrt2, scale);
      down_[scale] = runs_along(options.height, options_, frequency, true);
      across_[scale] = runs_along(options.width, options_, frequency, false);
    }
  }

  /// Node by node, a jet each: scale, then orientation.
  void describe(ConstFloatRows levels, std::span<float> row) const {
    const Matrix<float> centered = Matrix<float>::copy_of(levels);
    const std::span<float> all(centered.data(), levels.rows() * levels.cols());
    const auto mean =
        static_cast<float>(sum_of(std::ssize(all), [&](Index i) { return all[i]; }) / static_cast<double>(all.size()));
    for (float& level : all) level -= mean;
    const Index grid_width = options_.nodes_along(levels.cols());
    for (Index scale = 0; scale < kScales; ++scale) {
      for (const Run& down : down_[scale]) {
        const Matrix<float> lines =
            algebra_->product(down.weights, kPlain, centered.row_range(down.pixels.first, down.pixels.count), kPlain);
        for (const Run& across : across_[scale]) {
          const Index first_node = down.nodes.first * grid_width + across.nodes.first;
          squared_magnitudes(lines, across, &row[first_node * GaborOptions::kJetLength + scale * kOrientations],
                             grid_width);
        }
      }
    }
    for (float& value : row) value = options_.roots ? std::sqrt(std::sqrt(value)) : std::sqrt(value);
  }

 private:
  void squared_magnitudes(ConstFloatRows lines, const Run& across, float* jets, Index grid_width) const {
    const Index rows = lines.rows() / kWaves / 2, cols = across.nodes.count;
    const Matrix<float> sums(2 * rows, 2 * cols);
    for (Index wave = 0; wave < kWaves; ++wave) {
      algebra_->multiply(1, lines.block(2 * wave * rows, across.pixels.first, 2 * rows, across.pixels.count), kPlain,
                         across.weights.row_range(2 * wave * cols, 2 * cols), kTransposed, 0, sums);
      for (Index y = 0; y < rows; ++y) {
        for (Index x = 0; x < cols; ++x) {
          const float cc = sums(y, x), cs = sums(y, cols + x), sc = sums(rows + y, x), ss = sums(rows + y, cols + x);
          float* const jet = jets + (y * grid_width + x) * GaborOptions::kJetLength;
          jet[(kOrientations - wave) % kOrientations] = (cc + ss) * (cc + ss) + (sc - cs) * (sc - cs);
          jet[wave] = (cc - ss) * (cc - ss) + (sc + cs) * (sc + cs);
        }
      }
    }
  }

  GaborOptions options_;
  std::vector<Run> down_[kScales], across_[kScales];
  std::unique_ptr<Algebra<float>> algebra_ = make_cpu_algebra<float>();
};

void check(const DescriptorOptions& options) {
  require_range("gabor-step", options.gabor.step, 1, kMaxSide);
  require_range("gabor-radius", options.gabor.radius, 0, 8 * options.gabor.step);
}

Index length(const DescriptorOptions& options) {
  return options.gabor.nodes_along(options.height) * options.gabor.nodes_along(options.width) *
         GaborOptions::kJetLength;
}

}  // namespace

const FaceDescriptor kGabor{check, length, describer_of<Gabor>};

}  // namespace gaussid
