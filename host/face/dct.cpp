#include <cmath>
#include <numbers>

#include "host/core/ranges.h"
#include "host/face/face_describer.h"
#include "kernels/algebra/algebra.h"

namespace gaussid {
namespace {

/// The lowest `count` cosines of the orthonormal DCT-II, a row each.
Matrix<double> cosines(Index count, Index length) {
  Matrix<double> basis(count, length);
  const auto size = static_cast<double>(length);
  for (Index k = 0; k < count; ++k) {
    for (Index i = 0; i < length; ++i) {
      basis(k, i) = std::sqrt((k == 0 ? 1 : 2) / size) *
                    std::cos(std::numbers::pi * static_cast<double>(k * (2 * i + 1)) / (2 * size));
    }
  }
  return basis;
}

Index length(const DescriptorOptions& options) {
  return std::min<Index>(options.dct.coefficients, Index{options.height} * options.width);
}

class Dct {
 public:
  explicit Dct(const DescriptorOptions& options) {
    const Index count = length(options);
    Index rows = 0, cols = 0;
    // JPEG's order: along each antidiagonal, downward on the odd ones.
    for (Index diagonal = 0; std::ssize(zigzag_) < count; ++diagonal) {
      for (Index step = 0; step <= diagonal && std::ssize(zigzag_) < count; ++step) {
        const Index row = diagonal % 2 == 1 ? step : diagonal - step, col = diagonal - row;
        if (row >= options.height || col >= options.width) continue;
        zigzag_.emplace_back(row, col);
        rows = std::max(rows, row + 1);
        cols = std::max(cols, col + 1);
      }
    }
    vertical_ = Matrix<float>::copy_of(cosines(rows, options.height));
    horizontal_ = Matrix<float>::copy_of(cosines(cols, options.width));
  }

  void describe(ConstFloatRows levels, std::span<float> row) const {
    const Matrix<float> lowest =
        algebra_->product(algebra_->product(vertical_, kPlain, levels, kPlain), kPlain, horizontal_, kTransposed);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = lowest(zigzag_[i].first, zigzag_[i].second);
  }

 private:
  std::vector<std::pair<Index, Index>> zigzag_;
  Matrix<float> vertical_, horizontal_;
  std::unique_ptr<Algebra<float>> algebra_ = make_cpu_algebra<float>();
};

}  // namespace

const FaceDescriptor kDct{[](const DescriptorOptions& options) {
                            require_range("dct-coefficients", options.dct.coefficients, 1, kMaxSide * kMaxSide);
                          },
                          length, describer_of<Dct>};

}  // namespace gaussid
