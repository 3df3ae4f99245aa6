#include "gaussid/gray.h"

#include <cmath>

#include "host/image/codecs.h"
#include "host/image/stretch.h"
#include "kernels/simd/kernels.h"

namespace gaussid {

Matrix<float> gray_levels(const Image& image) {
  check_image(image);
  Matrix<float> levels(image.height, image.width);
  const Index count = Index{image.height} * image.width;
  if (image.fine_gray.empty()) {
    simd::kernels().levels_of_pixels(image.rgb.data(), count, levels.data());
  } else {
    std::copy_n(image.fine_gray.data(), count, levels.data());
  }
  return levels;
}

std::pair<float, float> level_range(ConstFloatRows levels) {
  float low = HUGE_VALF, high = -HUGE_VALF;
  for (Index y = 0; y < levels.rows(); ++y) {
    for (const float level : levels.row(y)) {
      low = std::min(low, level);
      high = std::max(high, level);
    }
  }
  return {low, high};
}

void stretch(FloatRows levels, std::pair<float, float> range) {
  const auto [black, white] = range;
  for (Index y = 0; y < levels.rows() && white > black; ++y) {
    for (float& level : levels.row(y)) level = (level - black) * (255 / (white - black));
  }
}

Image gray_image(ConstFloatRows levels, bool fine) {
  Image image = blank_image(levels.rows(), levels.cols());
  for (Index y = 0; y < levels.rows(); ++y) {
    simd::kernels().pixels_of_levels(levels.row(y).data(), levels.cols(), &image.rgb[3 * y * levels.cols()]);
    if (!fine) continue;
    for (const float level : levels.row(y)) image.fine_gray.push_back(std::min(std::max(0.0F, level), 255.0F));
  }
  return image;
}

}  // namespace gaussid
