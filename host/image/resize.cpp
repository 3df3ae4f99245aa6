#include "gaussid/gray.h"
#include "host/core/vectors.h"
#include "host/image/codecs.h"
#include "kernels/math/bicubic.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

/// A run of `taps` weights per output.
struct Filter {
  int taps;
  std::vector<int> first;
  std::vector<double> weights;
};

Filter bicubic_filter(int source, int target) {
  const math::Bicubic bicubic{source, target};
  Filter filter{bicubic.taps(), std::vector<int>(target), std::vector<double>(Index{target} * bicubic.taps())};
  for (int i = 0; i < target; ++i) filter.first[i] = bicubic.write_weights(i, &filter.weights[Index{i} * filter.taps]);
  return filter;
}

Image resample(Image image, bool vertically, int target) {
  const int source = vertically ? image.height : image.width;
  if (source == target) return image;
  const Filter filter = bicubic_filter(source, target);
  Image result = vertically ? blank_image(target, image.width) : blank_image(image.height, target);
  std::vector<double> scratch(Index{3} * image.width + 1);
  const auto kernel = vertically ? simd::kernels().resample_height : simd::kernels().resample_width;
  kernel({image.rgb.data(), result.rgb.data(), image.height, image.width, target, filter.taps, filter.first.data(),
          filter.weights.data(), scratch.data()});
  return result;
}

/// Resamples the rows, and transposes.
Matrix<float> resample_and_turn(ConstFloatRows levels, int target) {
  const Filter filter = bicubic_filter(static_cast<int>(levels.rows()), target);
  Matrix<float> turned(levels.cols(), target);
  std::vector<double> line(levels.cols());
  for (Index i = 0; i < target; ++i) {
    std::fill(line.begin(), line.end(), 0);
    for (int t = 0; t < filter.taps; ++t)
      add_scaled(line, filter.weights[i * filter.taps + t], levels.row(filter.first[i] + t));
    copy(MatrixView(line.data(), levels.cols(), 1), turned.col_range(i, 1));
  }
  return turned;
}

}  // namespace

Matrix<float> resize(Matrix<float> levels, int height, int width) {
  check_image_size(levels.rows(), levels.cols());
  check_image_size(height, width);
  if (levels.rows() == height && levels.cols() == width) return levels;
  return resample_and_turn(resample_and_turn(levels, height), width);
}

Image resize(Image image, int height, int width) {
  check_image(image);
  check_image_size(height, width);
  const bool height_first = math::height_goes_first({image.height, height}, {image.width, width});
  image = resample(std::move(image), height_first, height_first ? height : width);
  return resample(std::move(image), !height_first, height_first ? width : height);
}

}  // namespace gaussid
