#include "tools/python/native/in_memory.h"

#include <fmt/core.h>

#include <Eigen/Core>

#include "gaussid/error.h"
#include "gaussid/gray.h"
#include "host/core/parallel.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/image/codecs.h"

namespace gaussid::python {
namespace {

constexpr std::string_view kImageName = "image ";

template <class T>
Image image_in(const Strided& batch, Index number) {
  const Index height = batch.shape[1], width = batch.shape[2], across = batch.steps[2];
  const bool gray = batch.shape[3] == 1;
  const Index next_color = gray ? 0 : batch.steps[3];
  constexpr bool kDeep = sizeof(T) > 1;
  Image image = blank_image(height, width);
  const Matrix<float> levels(kDeep && gray ? height : 0, width);
  for (Index y = 0; y < height; ++y) {
    const T* from = static_cast<const T*>(batch.data) + number * batch.steps[0] + y * batch.steps[1];
    std::uint8_t* to = &image.rgb[3 * y * width];
    if (!kDeep && across == 3 && next_color == 1) {
      std::copy_n(from, 3 * width, to);
    } else if (kDeep && gray) {
      for (Index x = 0; x < width; ++x) levels(y, x) = static_cast<float>(from[x * across]) / kFineSteps;
    } else {
      for (Index x = 0; x < width; ++x, from += across) {
        for (Index c = 0; c < 3; ++c) *to++ = kDeep ? (from[c * next_color] + 128) / 257 : from[c * next_color];
      }
    }
  }
  return levels.empty() ? std::move(image) : gray_image(levels, true);
}

class ImagesInMemory final : public ImageSource {
 public:
  explicit ImagesInMemory(std::vector<Strided> batches) : batches_(std::move(batches)) {
    for (const Strided& batch : batches_) firsts_.push_back(firsts_.back() + batch.shape[0]);
  }

  Index size() const { return firsts_.back(); }

  Image read(const std::string& path) const override {
    const Index number = *whole_number(std::string_view(path).substr(kImageName.size()));
    const Index batch = std::upper_bound(firsts_.begin(), firsts_.end(), number) - firsts_.begin() - 1;
    try {
      const auto convert = batches_[batch].bits == 8 ? image_in<std::uint8_t> : image_in<std::uint16_t>;
      return convert(batches_[batch], number - firsts_[batch]);
    } catch (const ImageError& failure) {
      throw ImageError(fmt::format("{}: {}", path, failure.what()));
    }
  }

  std::uint64_t stamp(const std::string& /*path*/) const override {
    throw Error("images in memory cannot be extracted into a feature folder");
  }

 private:
  std::vector<Strided> batches_;
  std::vector<Index> firsts_{0};
};

template <class T>
void read_as(const Strided& matrix, std::span<const Index> rows, FloatRows out) {
  // Where a row's values lie apart, narrow tiles keep its neighbors' in the cache.
  const Index across = matrix.steps[1], tile = across == 1 ? out.cols() : 64;
  for (Index first = 0; first < out.cols(); first += tile) {
    const Index count = std::min(tile, out.cols() - first);
    for (Index i = 0; i < out.rows(); ++i) {
      const T* from = static_cast<const T*>(matrix.data) + rows[i] * matrix.steps[0] + first * across;
      float* to = &out(i, first);
      if (std::is_same_v<T, float> && across == 1) {
        std::memcpy(to, from, count * sizeof(float));
        continue;
      }
      for (Index j = 0; j < count; ++j) to[j] = static_cast<float>(from[j * across]);
    }
  }
}

class StridedRows : public FeatureRows {
 public:
  explicit StridedRows(Strided matrix) : matrix_(std::move(matrix)) {}

  Index rows() const override { return matrix_.shape[0]; }
  Index cols() const override { return matrix_.shape[1]; }

  void read(std::span<const Index> rows, FloatRows out) const override {
    const int bits = matrix_.bits;
    (bits == 16 ? read_as<Eigen::half> : bits == 32 ? read_as<float> : read_as<double>)(matrix_, rows, out);
  }

 private:
  Strided matrix_;
};

class FiniteRows final : public StridedRows {
 public:
  using StridedRows::StridedRows;

  void read(std::span<const Index> rows, FloatRows out) const override {
    StridedRows::read(rows, out);
    for (Index i = 0; i < out.rows(); ++i) {
      int spoiled = 0;  // Without an early exit, it vectorizes.
      for (const float value : out.row(i)) spoiled |= static_cast<int>(!std::isfinite(value));
      if (spoiled != 0) {
        throw Error(fmt::format("row {} of the features holds a NaN, or a value that is infinite as float32", rows[i]));
      }
    }
  }
};

}  // namespace

std::vector<Sample> numbered_samples(std::string_view name, Index count) {
  std::vector<Sample> samples(count);
  for (Index i = 0; i < count; ++i) samples[i].path = std::string(name) + std::to_string(i);
  return samples;
}

Dataset dataset_of_images(std::vector<Strided> batches) {
  const auto images = std::make_shared<ImagesInMemory>(std::move(batches));
  return {.name = "the array",
          .layout = "array",
          .samples = numbered_samples(kImageName, images->size()),
          .images = images};
}

Dataset dataset_of_rows(Strided matrix, FeatureKind kind) {
  if (matrix.shape[1] != length_of(kind.blocks)) {
    throw Error(fmt::format("the features have {} columns, where these settings give {}", matrix.shape[1],
                            length_of(kind.blocks)));
  }
  const auto rows = std::make_shared<FiniteRows>(std::move(matrix));
  return {.name = "the array",
          .layout = "array",
          .samples = numbered_samples("row ", rows->rows()),
          .features = rows,
          .kind = std::move(kind)};
}

Matrix<float> finite_copy(const Strided& matrix) {
  const FiniteRows rows(matrix);
  Matrix<float> copied(rows.rows(), rows.cols());
  parallel_ranges(rows.rows(), 16, [&](Range range) {
    rows.read(indices(range.count, range.first), copied.row_range(range.first, range.count));
  });
  return copied;
}

std::shared_ptr<const FeatureRows> rows_in(Strided matrix) { return std::make_shared<StridedRows>(std::move(matrix)); }

}  // namespace gaussid::python
