#include "gaussid/image_fusion.h"

#include <fmt/core.h>

#include <cmath>

#include "gaussid/error.h"
#include "gaussid/gray.h"
#include "host/core/ranges.h"
#include "host/core/vectors.h"
#include "host/fuse/image_wavelet.h"
#include "host/image/stretch.h"

namespace gaussid {
namespace {

std::span<float> values_of(const Matrix<float>& levels) {
  return {levels.data(), static_cast<std::size_t>(levels.rows() * levels.cols())};
}

/// Where the images are negatively correlated, the eigenvector's signs differ and its plain sum may be near 0. Its
/// magnitudes always give weights from 0 to 1.
float pca_weight(std::span<const float> first, std::span<const float> second) {
  const Index count = std::ssize(first);
  const auto mean_of = [&](std::span<const float> values) {
    return static_cast<float>(sum_of(count, [&](Index i) { return values[i]; }) / static_cast<double>(count));
  };
  const float first_mean = mean_of(first), second_mean = mean_of(second);
  const auto a = [&](Index i) { return first[i] - first_mean; };
  const auto b = [&](Index i) { return second[i] - second_mean; };
  const double covariance = sum_of(count, [&](Index i) { return a(i) * b(i); });
  const double variance_gap = sum_of(count, [&](Index i) { return a(i) * a(i) - b(i) * b(i); });
  if (covariance == 0 && variance_gap == 0) return 0.5F;
  const double angle = std::atan2(2 * std::abs(covariance), variance_gap) / 2;
  return static_cast<float>(std::cos(angle) / (std::cos(angle) + std::sin(angle)));
}

}  // namespace

void validate(const ImageFusionOptions& options) {
  constexpr int kMostLevels = 12;
  require_range("levels", options.levels, 1, kMostLevels);
}

Matrix<float> fuse_levels(Matrix<float> visible, Matrix<float> thermal, const ImageFusionOptions& options) {
  validate(options);
  if (visible.empty() || thermal.empty()) throw ImageError("an image to fuse is empty");
  if (visible.rows() != thermal.rows() || visible.cols() != thermal.cols()) {
    if (!options.resize) {
      throw ImageError(
          fmt::format("the sizes differ, {}x{} and {}x{} (height x width); if both show the same view, use --resize",
                      visible.rows(), visible.cols(), thermal.rows(), thermal.cols()));
    }
    visible = resize(std::move(visible), static_cast<int>(thermal.rows()), static_cast<int>(thermal.cols()));
  }
  if (options.stretch) {
    stretch(visible);
    stretch(thermal);
  }
  if (options.rule == ImageRule::wavelet) {
    fuse_by_wavelet(visible, thermal, options.wavelet, options.levels);
    return visible;
  }
  const std::span<float> first = values_of(visible), second = values_of(thermal);
  const float weight = options.rule == ImageRule::pca ? pca_weight(first, second) : 0.5F;
  for (std::size_t i = 0; i < first.size(); ++i) first[i] = weight * first[i] + (1 - weight) * second[i];
  return visible;
}

Image fuse_images(const Image& visible, const Image& thermal, const ImageFusionOptions& options) {
  return gray_image(fuse_levels(gray_levels(visible), gray_levels(thermal), options),
                    !visible.fine_gray.empty() || !thermal.fine_gray.empty());
}

}  // namespace gaussid
