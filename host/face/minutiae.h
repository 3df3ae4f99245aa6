#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid::vessels {

/// A junction of vessels. Its direction is in radians, from the x axis toward the y axis.
struct Minutia {
  float x = 0, y = 0, direction = 0;
};

/// What a feature row holds, in the pixels of the image that was described.
struct FaceMinutiae {
  float center_x = 0, center_y = 0, size = 0;
  std::vector<Minutia> minutiae;
};

Index row_length(Index most_minutiae);
void write_row(const FaceMinutiae& face, std::span<float> row);

/// Nothing for a row that write_row cannot have written.
std::optional<FaceMinutiae> read_row(std::span<const float> row);

}  // namespace gaussid::vessels
