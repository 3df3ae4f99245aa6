#include "gaussid/projections.h"
#include "host/core/vectors.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

constexpr Index kHeight = 50, kWidth = 2;

/// Enough for several parts. Lines vary along (3, 4) / 5 alone, around a mean that is large beside them.
Matrix<float> images_along_one_axis() {
  Matrix<float> images(5001, kHeight * kWidth);
  for (Index i = 0; i < images.rows(); ++i) {
    for (Index y = 0; y < kHeight; ++y) {
      const auto step = static_cast<float>((i * 7 + y * y) % 11);
      images(i, 2 * y) = 1e6F - 100 * static_cast<float>(y) + 3 * step;
      images(i, 2 * y + 1) = 500 * static_cast<float>(y) + 4 * step;
    }
  }
  return images;
}

TEST(TwoDPca, FindsTheOneAxisOfVariationBesideALargeMean) {
  const Matrix<float> images = images_along_one_axis();
  const Projection projection = fit_2dpca(RowsInMemory(images), kWidth, {.count = 2});
  EXPECT_LT(relative_error(projection.directions, matrix_of<float>({{0.6F, 0.8F}})), 1e-7);
  const std::vector<double> mean = mean_row(images);
  EXPECT_THAT(projection.mean, testing::Pointwise(testing::FloatEq(), std::vector<float>(mean.begin(), mean.end())));
}

TEST(TwoDPca, NamesImagesThatItCannotLearnFrom) {
  const Matrix<float> images = images_along_one_axis();
  const auto fit = [](ConstFloatRows rows) { return [rows] { fit_2dpca(RowsInMemory(rows), kWidth, {}); }; };
  EXPECT_THAT(fit(images.row_range(0, 1)), FailsWith("at least two"));
  EXPECT_THAT(fit({images.data(), 7, images.cols(), 0}), FailsWith("all alike"));
  images(4000, 3) = NAN;
  EXPECT_THAT(fit(images), FailsWith("not finite"));
}

}  // namespace
}  // namespace gaussid::test
