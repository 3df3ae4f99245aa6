#include <cmath>

#include "gaussid/gray.h"
#include "host/core/vectors.h"
#include "host/image/codecs.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

double cubic(double distance) {
  const double t = std::abs(distance);
  if (t >= 2) return 0;
  return t <= 1 ? (1.5 * t - 2.5) * t * t + 1 : ((-0.5 * t + 2.5) * t - 4) * t + 2;
}

/// A run of `taps` weights per output. Weights that fall outside the image are mirrored back into the run.
struct Filter {
  int taps;
  std::vector<int> first;
  std::vector<double> weights;
};

Filter bicubic_filter(int source, int target) {
  const double scale = static_cast<double>(target) / source, shrink = std::min(scale, 1.0);
  const int reach = static_cast<int>(std::ceil(4 / shrink));
  Filter filter{std::min(reach, source), std::vector<int>(target), {}};
  filter.weights.resize(Index{target} * filter.taps);
  for (int i = 0; i < target; ++i) {
    const double center = (i + 0.5) / scale - 0.5;
    const int start = static_cast<int>(std::floor(center - 2 / shrink)) + 1;
    filter.first[i] = std::clamp(start, 0, source - filter.taps);
    const std::span weights(&filter.weights[Index{i} * filter.taps], filter.taps);
    double total = 0;
    for (int position = start; position < start + reach; ++position) {
      const double weight = cubic((center - position) * shrink);
      weights[mirrored_position(position, source) - filter.first[i]] += weight;
      total += weight;
    }
    for (double& weight : weights) weight /= total;
  }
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
  const bool height_first = Index{height} * image.width <= Index{width} * image.height;
  image = resample(std::move(image), height_first, height_first ? height : width);
  return resample(std::move(image), !height_first, height_first ? width : height);
}

}  // namespace gaussid
