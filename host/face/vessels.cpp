#include <fmt/core.h>

#include <cmath>

#include "gaussid/error.h"
#include "gaussid/gray.h"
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

Stages run_stages(ConstFloatRows levels, const VesselOptions& options) {
  validate(options);
  if (levels.empty()) throw ImageError("the image is empty");
  Stages stages{standard_face(levels)};
  stages.smooth = diffused(stages.face.levels, options.steps, static_cast<float>(options.edge));
  stages.top_hat = white_top_hat(stages.smooth, static_cast<float>(options.radius) * kStandardSize / 100);
  stages.vessels = thresholded(stages.top_hat, stages.face.inside, static_cast<float>(options.threshold));
  stages.skeleton = thinned(stages.vessels);
  stages.minutiae = find_minutiae(stages.skeleton, stages.top_hat, stages.smooth);
  stages.minutiae.resize(std::min<std::size_t>(stages.minutiae.size(), options.minutiae));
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
  const auto require = [](const char* name, double value, double low, double high) {
    if (value >= low && value <= high) return;
    throw OptionError(fmt::format("vessel {} is {}, but must be from {} to {}", name, value, low, high));
  };
  require("steps", options.steps, 0, 1000);
  require("edge", options.edge, 0.001, 1000);
  require("radius", options.radius, 1, 50);
  require("threshold", options.threshold, 0, 100);
  require("minutiae", options.minutiae, 1, 1024);
  require("neighbors", options.neighbors, 1, 16);
  require("distance_tolerance", options.distance_tolerance, 0.1, 50);
  require("angle_tolerance", options.angle_tolerance, 1, 180);
  require("turn_tolerance", options.turn_tolerance, 1, 180);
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
