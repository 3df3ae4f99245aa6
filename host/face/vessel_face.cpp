#include <array>
#include <cmath>
#include <numeric>

#include "gaussid/gray.h"
#include "host/face/vessel_stages.h"

namespace gaussid::vessels {
namespace {

constexpr Index kMargin = 4, kLongestSide = 512;

/// Otsu's threshold.
float warm_level(ConstFloatRows levels) {
  constexpr int kBins = 256;
  const auto [low, high] = std::minmax_element(levels.data(), levels.data() + levels.rows() * levels.cols());
  if (!(*high > *low)) return *low;
  const double width = (static_cast<double>(*high) - *low) / kBins;
  std::array<double, kBins> counts{};
  double total = 0, sum = 0;
  for (Index i = 0; i < levels.rows() * levels.cols(); ++i) {
    const int bin = std::min(static_cast<int>((levels.data()[i] - *low) / width), kBins - 1);
    ++counts[bin], ++total, sum += bin;
  }
  double below = 0, sum_below = 0, best = 0;
  int split = 0;
  for (int bin = 0; bin + 1 < kBins; ++bin) {
    below += counts[bin], sum_below += counts[bin] * bin;
    const double gap = sum_below * total - sum * below, spread = gap * gap / (below * (total - below));
    if (spread > best) best = spread, split = bin + 1;
  }
  return static_cast<float>(*low + split * width);
}

/// The pixels that have a warm one on both sides, in their row and in their column.
Mask enclosed(ConstFloatRows levels, float warm) {
  Mask mask(levels.rows(), levels.cols());
  std::vector<Index> first(levels.cols(), levels.rows()), last(levels.cols(), -1);
  for (Index y = 0; y < levels.rows(); ++y) {
    Index left = levels.cols(), right = -1;
    for (Index x = 0; x < levels.cols(); ++x) {
      if (levels(y, x) < warm) continue;
      left = std::min(left, x), right = x;
      first[x] = std::min(first[x], y), last[x] = y;
    }
    for (Index x = left; x <= right; ++x) mask(y, x) = 1;
  }
  for (Index y = 0; y < levels.rows(); ++y) {
    for (Index x = 0; x < levels.cols(); ++x) mask(y, x) &= static_cast<int>(first[x] <= y && y <= last[x]);
  }
  return mask;
}

}  // namespace

StandardFace standard_face(ConstFloatRows image) {
  const auto whole = Matrix<float>::copy_of(image);
  const float warm = warm_level(whole);
  const Box box = foreground_box(whole);
  const ConstFloatRows cropped = whole.block(box.y, box.x, box.height, box.width);
  const Mask mask = enclosed(cropped, warm);
  double area = 0, sum_x = 0, sum_y = 0;
  for (Index y = 0; y < mask.rows(); ++y) {
    for (Index x = 0; x < mask.cols(); ++x) {
      if (mask(y, x) != 0) ++area, sum_x += static_cast<double>(x), sum_y += static_cast<double>(y);
    }
  }
  area = std::max(area, 1.0);
  StandardFace face;
  face.frame = {static_cast<float>(box.x + sum_x / area), static_cast<float>(box.y + sum_y / area),
                static_cast<float>(std::sqrt(area))};
  const auto scaled = [&](int side) {
    return std::clamp<Index>(std::lround(static_cast<float>(side) * kStandardSize / face.frame.size), 1, kLongestSide);
  };
  const Index rows = scaled(box.height), cols = scaled(box.width);
  face.step_x = static_cast<float>(box.width) / static_cast<float>(cols);
  face.step_y = static_cast<float>(box.height) / static_cast<float>(rows);
  face.left = static_cast<float>(box.x) + face.step_x / 2 - 0.5F;
  face.top = static_cast<float>(box.y) + face.step_y / 2 - 0.5F;
  face.levels = resize(Matrix<float>::copy_of(cropped), static_cast<int>(rows), static_cast<int>(cols));
  const Mask outline = enclosed(face.levels, warm);
  face.inside = Mask(rows, cols);
  double count = 0, sum = 0, squares = 0;
  for (Index y = kMargin; y < rows - kMargin; ++y) {
    for (Index x = kMargin; x < cols - kMargin; ++x) {
      face.inside(y, x) =
          outline(y - kMargin, x) & outline(y + kMargin, x) & outline(y, x - kMargin) & outline(y, x + kMargin);
      const double level = face.levels(y, x);
      if (face.inside(y, x) != 0) ++count, sum += level, squares += level * level;
    }
  }
  const double mean = sum / std::max(count, 1.0), variance = squares / std::max(count, 1.0) - mean * mean;
  const double gain = variance > 1e-10 * mean * mean && variance > 0 ? 1 / std::sqrt(variance) : 0;
  for (float& level : std::span(face.levels.data(), rows * cols)) level = static_cast<float>((level - mean) * gain);
  return face;
}

}  // namespace gaussid::vessels
