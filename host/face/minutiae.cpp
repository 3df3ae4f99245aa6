#include "host/face/minutiae.h"

#include <cmath>

namespace gaussid::vessels {
namespace {

constexpr Index kHeaderValues = 4, kMinutiaValues = 3;

}  // namespace

Index row_length(Index most_minutiae) { return kHeaderValues + kMinutiaValues * most_minutiae; }

void write_row(const FaceMinutiae& face, std::span<float> row) {
  auto out = row.begin();
  for (const float value : {static_cast<float>(face.minutiae.size()), face.center_x, face.center_y, face.size}) {
    *out++ = value;
  }
  for (const Minutia& minutia : face.minutiae) {
    for (const float value : {minutia.x, minutia.y, minutia.direction}) *out++ = value;
  }
  std::fill(out, row.end(), 0.0F);
}

std::optional<FaceMinutiae> read_row(std::span<const float> row) {
  constexpr float kLargest = 1e9F, kSmallestSize = 0.5F;
  if (!std::all_of(row.begin(), row.end(), [](float value) { return std::abs(value) < kLargest; })) return {};
  const auto count = static_cast<Index>(row[0]);
  if (count < 0 || static_cast<float>(count) != row[0] || row_length(count) > std::ssize(row)) return {};
  FaceMinutiae face{row[1], row[2], row[3]};
  if (count > 0 && face.size < kSmallestSize) return {};
  for (Index i = 0; i < count; ++i) {
    const float* values = &row[row_length(i)];
    face.minutiae.push_back({values[0], values[1], values[2]});
  }
  return face;
}

}  // namespace gaussid::vessels
