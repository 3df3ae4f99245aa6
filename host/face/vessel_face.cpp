#include <cmath>
#include <numbers>

#include "gaussid/gray.h"
#include "host/core/vectors.h"
#include "host/face/vessel_stages.h"

namespace gaussid::vessels {
namespace {

constexpr float kSolidShare = 0.7F;  ///< Of its ellipse, a face fills at least this.
constexpr Index kColdOutliers = 50;  ///< One warm pixel in this many may be colder than skin.
constexpr float kOutline = 4;        ///< The pixels of a standard face that are mixed with the background.
constexpr int kLongestSide = 512;

/// The level halfway between the means of the pixels on its two sides (Ridler and Calvard, 1978).
float warm_level(ConstFloatRows levels) {
  constexpr int kRounds = 8;
  constexpr Index kSamplesPerSide = 64;
  std::vector<float> samples;
  const std::vector<Index> columns = spread_indices(levels.cols(), kSamplesPerSide);
  for (const Index y : spread_indices(levels.rows(), kSamplesPerSide)) {
    for (const Index x : columns) samples.push_back(levels(y, x));
  }
  const auto count = static_cast<double>(samples.size());
  const double sum = sum_of(std::ssize(samples), [&](Index i) { return samples[i]; });
  double level = sum / count;
  for (int round = 0; round < kRounds; ++round) {
    const double warm = sum_of(std::ssize(samples), [&](Index i) { return samples[i] > level ? 1 : 0; });
    const double warm_sum = sum_of(std::ssize(samples), [&](Index i) { return samples[i] > level ? samples[i] : 0; });
    if (warm == 0 || warm == count) break;
    level = (warm_sum / warm + (sum - warm_sum) / (count - warm)) / 2;
  }
  return static_cast<float>(level);
}

/// The pixels above a level. Their center and size turn and move with them, and hardly notice holes.
struct WarmPixels {
  std::vector<float> levels;
  float center_x = 0, center_y = 0, size = 1;

  WarmPixels(ConstFloatRows image, float warm) {
    double sum_x = 0, sum_y = 0, xx = 0, xy = 0, yy = 0;
    for (Index row = 0; row < image.rows(); ++row) {
      for (Index col = 0; col < image.cols(); ++col) {
        if (!(image(row, col) > warm)) continue;
        levels.push_back(image(row, col));
        const auto x = static_cast<double>(col), y = static_cast<double>(row);
        sum_x += x, sum_y += y, xx += x * x, xy += x * y, yy += y * y;
      }
    }
    if (levels.empty()) return;
    const auto count = static_cast<double>(levels.size());
    const double x = sum_x / count, y = sum_y / count, covariance = xy / count - x * y;
    const double determinant = (xx / count - x * x) * (yy / count - y * y) - covariance * covariance;
    center_x = static_cast<float>(x);
    center_y = static_cast<float>(y);
    size = static_cast<float>(std::sqrt(std::max(4 * std::numbers::pi * std::sqrt(std::max(determinant, 0.0)), 1.0)));
  }

  /// False for bare lines, and for the warm patches of a face that fills its image.
  bool is_solid() const { return static_cast<float>(levels.size()) > kSolidShare * size * size; }

  float coldest_skin() {
    const auto low = levels.begin() + std::ssize(levels) / kColdOutliers;
    std::nth_element(levels.begin(), low, levels.end());
    return *low;
  }
};

/// 1 for the pixels that have a warm one on both sides, in their row and in their column, but 0 along the border.
Matrix<float> enclosed(ConstFloatRows levels, float warm) {
  Matrix<float> mask(levels.rows(), levels.cols());
  std::vector<Index> first(levels.cols(), levels.rows()), last(levels.cols(), -1);
  for (Index y = 1; y + 1 < levels.rows(); ++y) {
    Index left = levels.cols(), right = -1;
    for (Index x = 1; x + 1 < levels.cols(); ++x) {
      if (levels(y, x) < warm) continue;
      left = std::min(left, x), right = x;
      first[x] = std::min(first[x], y), last[x] = y;
    }
    for (Index x = left; x <= right; ++x) mask(y, x) = 1;
  }
  for (Index y = 0; y < levels.rows(); ++y) {
    for (Index x = 0; x < levels.cols(); ++x) mask(y, x) = first[x] <= y && y <= last[x] ? mask(y, x) : 0;
  }
  return mask;
}

void standardize(FloatRows levels, const Mask& inside) {
  const Index pixels = levels.rows() * levels.cols();
  const std::span values(levels.data(), pixels);
  const double count = std::max(sum_of(pixels, [&](Index i) { return inside.data()[i]; }), 1.0);
  const auto mean_of = [&](const auto& term) {
    return static_cast<float>(sum_of(pixels, [&](Index i) { return term(values[i]) * inside.data()[i]; }) / count);
  };
  const float mean = mean_of([](double level) { return level; });
  const float deviation = std::sqrt(mean_of([&](double level) { return (level - mean) * (level - mean); }));
  constexpr float kRounding = 1e-5F;
  const float gain = deviation > kRounding * std::abs(mean) ? 1 / deviation : 0;
  for (float& level : values) level = (level - mean) * gain;
}

}  // namespace

StandardFace standard_face(ConstFloatRows image) {
  const float warm = warm_level(image);
  const Box box = foreground_box(image);
  auto cropped = Matrix<float>::copy_of(image.block(box.y, box.x, box.height, box.width));
  WarmPixels pixels(cropped, warm);

  StandardFace face;
  face.frame = {static_cast<float>(box.x) + pixels.center_x, static_cast<float>(box.y) + pixels.center_y, pixels.size};
  const auto scaled = [&](int side) {
    const float wanted = std::round(static_cast<float>(side) * kStandardSize / pixels.size);
    return static_cast<int>(std::clamp<float>(wanted, 1, kLongestSide));
  };
  const int rows = scaled(box.height), cols = scaled(box.width);
  face.step_x = static_cast<float>(box.width) / static_cast<float>(cols);
  face.step_y = static_cast<float>(box.height) / static_cast<float>(rows);
  face.left = static_cast<float>(box.x) + (face.step_x - 1) / 2;
  face.top = static_cast<float>(box.y) + (face.step_y - 1) / 2;

  const bool solid = pixels.is_solid();
  const Matrix<float> outline = enclosed(resize(Matrix<float>::copy_of(cropped), rows, cols), solid ? warm : -INFINITY);
  face.inside = Mask::copy_of(eroded(outline, kOutline));
  // The step to a cold background would ring when resized, and the ring would pass for a vessel.
  const float floor = solid ? pixels.coldest_skin() : warm;
  for (float& level : std::span(cropped.data(), cropped.rows() * cropped.cols())) level = std::max(level - floor, 0.0F);
  face.levels = resize(std::move(cropped), rows, cols);
  standardize(face.levels, face.inside);
  return face;
}

}  // namespace gaussid::vessels
