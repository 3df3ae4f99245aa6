#include <fmt/core.h>

#include <array>
#include <cmath>

#include "gaussid/error.h"
#include "gaussid/gray.h"
#include "host/core/ranges.h"
#include "host/core/vectors.h"
#include "host/face/minutiae_match.h"
#include "host/face/vessel_stages.h"

namespace gaussid {
namespace {

using namespace vessels;

struct Stages {
  StandardFace face;
  Matrix<float> smooth, top_hat;
  Mask vessels, skeleton;
  std::vector<Minutia> minutiae;
};

Matrix<float> filled_outside(Matrix<float> values, const Mask& inside, float fill) {
  float* out = values.data();
  const std::uint8_t* keep = inside.data();
  for (Index i = 0, count = values.rows() * values.cols(); i < count; ++i) out[i] = keep[i] != 0 ? out[i] : fill;
  return values;
}

Stages run_stages(ConstFloatRows levels, const VesselOptions& options) {
  validate(options);
  if (levels.empty()) throw ImageError("the image is empty");
  for (Index y = 0; y < levels.rows(); ++y) {
    if (!(squared_norm(levels.row(y)) < 1e30)) throw ImageError("the image's levels are not finite, or too large");
  }
  Stages stages{standard_face(levels)};
  const Mask& inside = stages.face.inside;
  // Nothing diffuses across so high a wall and no erosion picks it, so the face's outline makes no ridge.
  constexpr float kWall = 1e6F;
  const Matrix<float> walled = filled_outside(Matrix<float>::copy_of(stages.face.levels), inside, kWall);
  stages.smooth = diffused(walled, options.steps, static_cast<float>(options.edge));
  const float radius = static_cast<float>(options.radius) * kStandardSize / 100;
  stages.top_hat = filled_outside(white_top_hat(stages.smooth, radius), inside, 0);
  stages.vessels = thresholded(stages.top_hat, inside, static_cast<float>(options.threshold));
  stages.skeleton = skeleton_of(stages.vessels);
  stages.minutiae = find_minutiae(stages.skeleton, stages.top_hat, stages.face.levels, options.minutiae);
  return stages;
}

/// Black to white over the range of the values inside the face, and black outside it.
template <class T>
Image picture_of(const Matrix<T>& values, const Mask& inside) {
  const Index count = values.rows() * values.cols();
  float low = INFINITY, high = -INFINITY;
  for (Index i = 0; i < count; ++i) {
    if (inside.data()[i] == 0) continue;
    low = std::min<float>(low, values.data()[i]);
    high = std::max<float>(high, values.data()[i]);
  }
  const Matrix<float> levels(values.rows(), values.cols());
  for (Index i = 0; i < count && high > low; ++i) {
    if (inside.data()[i] != 0) levels.data()[i] = 255 * (values.data()[i] - low) / (high - low);
  }
  return gray_image(levels);
}

/// The face with its skeleton in red, and each minutia in blue with a stroke in its direction.
Image overlay(const Stages& stages) {
  using Color = std::array<std::uint8_t, 3>;
  constexpr Color kRed{220, 30, 30}, kBlue{0, 90, 255};
  constexpr int kStroke = 5;
  Image image = picture_of(stages.face.levels, stages.face.inside);
  const auto paint = [&](Index x, Index y, Color color) {
    if (x < 0 || y < 0 || x >= image.width || y >= image.height) return;
    std::copy(color.begin(), color.end(), &image.rgb[3 * (y * image.width + x)]);
  };
  for (Index y = 0; y < image.height; ++y) {
    for (Index x = 0; x < image.width; ++x) {
      if (stages.skeleton(y, x) != 0) paint(x, y, kRed);
    }
  }
  for (const Minutia& minutia : stages.minutiae) {
    const Index x = std::lround(minutia.x), y = std::lround(minutia.y);
    for (int i = 0; i < 9; ++i) paint(x - 1 + i % 3, y - 1 + i / 3, kBlue);
    for (int i = 2; i <= kStroke; ++i) {
      const double direction = minutia.direction;
      paint(x + std::lround(i * std::cos(direction)), y + std::lround(i * std::sin(direction)), kBlue);
    }
  }
  return image;
}

}  // namespace

void validate(const VesselOptions& options) {
  require_range<double>("vessel steps", options.steps, 0, 1000);
  require_range<double>("vessel edge", options.edge, 0.001, 1000);
  require_range<double>("vessel radius", options.radius, 1, 50);
  require_range<double>("vessel threshold", options.threshold, 0, 100);
  require_range<double>("vessel minutiae", options.minutiae, 1, 1024);
  require_range<double>("vessel neighbors", options.neighbors, 1, kMostNeighbors);
  require_range<double>("vessel distance_tolerance", options.distance_tolerance, 0.5, 25);
  require_range<double>("vessel direction_tolerance", options.direction_tolerance, 1, 180);
  require_range<double>("vessel bearing_tolerance", options.bearing_tolerance, 1, 180);
  require_range<double>("vessel turn_tolerance", options.turn_tolerance, 1, 180);
}

Index vessel_row_length(const VesselOptions& options) { return row_length(options.minutiae); }

void describe_vessels(ConstFloatRows levels, const VesselOptions& options, std::span<float> row) {
  const Stages stages = run_stages(levels, options);
  if (std::ssize(row) != vessel_row_length(options)) {
    throw Error(fmt::format("a row of minutiae takes {} values, not {}", vessel_row_length(options), row.size()));
  }
  const StandardFace& face = stages.face;
  FaceMinutiae found = face.frame;
  for (const Minutia& minutia : stages.minutiae) {
    found.minutiae.push_back(
        {face.left + minutia.x * face.step_x, face.top + minutia.y * face.step_y, minutia.direction});
  }
  write_row(found, row);
}

std::vector<std::pair<std::string, Image>> vessel_pictures(ConstFloatRows levels, const VesselOptions& options) {
  const Stages stages = run_stages(levels, options);
  const Mask& inside = stages.face.inside;
  return {{"face", picture_of(stages.face.levels, inside)},  {"diffused", picture_of(stages.smooth, inside)},
          {"top-hat", picture_of(stages.top_hat, inside)},   {"vessels", picture_of(stages.vessels, inside)},
          {"skeleton", picture_of(stages.skeleton, inside)}, {"minutiae", overlay(stages)}};
}

}  // namespace gaussid
