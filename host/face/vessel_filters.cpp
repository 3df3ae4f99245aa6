#include <cmath>

#include "host/core/vectors.h"
#include "host/face/vessel_stages.h"

namespace gaussid::vessels {
namespace {

/// exp(-x) for x >= 0, to 1e-5, in a form that vectorizes.
inline float decay(float x) {
  const float t = std::min(x, 32.0F) / -32;
  float value = 1 + t * (1 + t * (1.0F / 2 + t * (1.0F / 6 + t * (1.0F / 24))));
  for (int i = 0; i < 5; ++i) value *= value;
  return value;
}

/// What flows in one step from each of `to` into its neighbor in `from`.
void flows(const float* from, const float* to, Index count, float edge, float* out) {
  const float sharpness = 1 / (edge * edge);
  for (Index i = 0; i < count; ++i) {
    const float gradient = to[i] - from[i];
    out[i] = 0.25F * decay(gradient * gradient * sharpness) * gradient;
  }
}

/// The pick of the levels under a disk around each pixel. A disk is a stack of runs, which are widened a pixel at a
/// time.
template <class Pick>
Matrix<float> under_disk(ConstFloatRows levels, float radius, Pick pick) {
  const Index rows = levels.rows(), cols = levels.cols();
  const auto runs = Matrix<float>::copy_of(levels);
  auto result = Matrix<float>::copy_of(levels);
  const auto merge = [&](FloatRows to, ConstFloatRows from) {
    for (Index y = 0; y < to.rows(); ++y) {
      float* out = &to(y, 0);
      const float* in = &from(y, 0);
      for (Index x = 0; x < to.cols(); ++x) out[x] = pick(out[x], in[x]);
    }
  };
  Index reach = 0;
  for (Index dy = std::min(static_cast<Index>(radius), rows - 1); dy >= 0; --dy) {
    const auto half_run = static_cast<Index>(std::sqrt(radius * radius - static_cast<float>(dy * dy)));
    while (reach < std::min(half_run, cols - 1)) {
      ++reach;
      merge(runs.col_range(reach, cols - reach), levels.col_range(0, cols - reach));
      merge(runs.col_range(0, cols - reach), levels.col_range(reach, cols - reach));
    }
    merge(result.row_range(dy, rows - dy), runs.row_range(0, rows - dy));
    merge(result.row_range(0, rows - dy), runs.row_range(dy, rows - dy));
  }
  return result;
}

}  // namespace

Matrix<float> diffused(ConstFloatRows levels, int steps, float edge) {
  const Index rows = levels.rows(), cols = levels.cols();
  auto result = Matrix<float>::copy_of(levels);
  std::vector<float> across(cols + 1), above(cols), below(cols);
  for (int step = 0; step < steps; ++step) {
    for (Index y = 0; y < rows; ++y) {
      float* row = &result(y, 0);
      above.swap(below);
      flows(row, row + 1, cols - 1, edge, &across[1]);
      flows(row, y + 1 < rows ? row + cols : row, cols, edge, below.data());
      for (Index x = 0; x < cols; ++x) row[x] += across[x + 1] - across[x] + below[x] - above[x];
    }
  }
  return result;
}

Matrix<float> eroded(ConstFloatRows levels, float radius) {
  return under_disk(levels, radius, [](float a, float b) { return std::min(a, b); });
}

Matrix<float> white_top_hat(ConstFloatRows levels, float radius) {
  Matrix<float> result = under_disk(eroded(levels, radius), radius, [](float a, float b) { return std::max(a, b); });
  for (Index y = 0; y < levels.rows(); ++y) {
    for (Index x = 0; x < levels.cols(); ++x) result(y, x) = levels(y, x) - result(y, x);
  }
  return result;
}

Mask thresholded(ConstFloatRows top_hat, const Mask& inside, float threshold) {
  // Unlike the mean, the typical top-hat does not fall toward the noise when vessels are few.
  double sum = 0, squares = 0;
  for (Index y = 0; y < inside.rows(); ++y) {
    const auto value = [&](Index x) { return top_hat(y, x) * static_cast<float>(inside(y, x)); };
    sum += sum_of(inside.cols(), value);
    squares += sum_of(inside.cols(), [&](Index x) { return value(x) * value(x); });
  }
  constexpr float kRounding = 1e-4F;
  const float least = std::max(sum > 0 ? static_cast<float>(threshold * squares / sum) : 0, kRounding);
  // Steps of 1/4 leave a faint checkerboard, whose holes would thin to knots of junctions. This filter removes it.
  Mask mask(inside.rows(), inside.cols());
  std::vector<float> column(inside.cols());
  for (Index y = 1; y + 1 < inside.rows(); ++y) {
    for (Index x = 0; x < inside.cols(); ++x) column[x] = top_hat(y - 1, x) + 2 * top_hat(y, x) + top_hat(y + 1, x);
    for (Index x = 1; x + 1 < inside.cols(); ++x) {
      mask(y, x) = inside(y, x) & static_cast<int>(column[x - 1] + 2 * column[x] + column[x + 1] > 16 * least);
    }
  }
  return mask;
}

}  // namespace gaussid::vessels
