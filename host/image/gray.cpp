#include "gaussid/gray.h"

#include <cmath>

#include "host/image/codecs.h"
#include "host/image/stretch.h"

namespace gaussid {

Matrix<float> gray_levels(const Image& image) {
  check_image(image);
  Matrix<float> levels(image.height, image.width);
  const Index count = Index{image.height} * image.width;
  if (!image.fine_gray.empty()) {
    std::copy_n(image.fine_gray.data(), count, levels.data());
    return levels;
  }
  // Summed in integers, so that a gray pixel keeps its level exactly.
  for (Index i = 0; i < count; ++i) {
    const std::uint8_t* pixel = &image.rgb[3 * i];
    levels.data()[i] = static_cast<float>(299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]) / 1000;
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
  std::uint8_t* out = image.rgb.data();
  for (Index y = 0; y < levels.rows(); ++y) {
    for (const float given : levels.row(y)) {
      const float level = std::min(std::max(0.0F, given), 255.0F);
      // Rounds halves up, without lround's call.
      out[0] = out[1] = out[2] = static_cast<std::uint8_t>((static_cast<int>(2 * level) + 1) / 2);
      out += 3;
      if (fine) image.fine_gray.push_back(level);
    }
  }
  return image;
}

}  // namespace gaussid
