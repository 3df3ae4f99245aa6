#pragma once

// The stages from a thermal image to its minutiae.

#include <cstdint>

#include "gaussid/vessels.h"
#include "host/face/minutiae.h"

namespace gaussid::vessels {

/// 1 or 0 for each pixel.
using Mask = Matrix<std::uint8_t>;

/// The size of a standard face in pixels. A size is the square root of the area of the ellipse with the same moments.
inline constexpr float kStandardSize = 128;

/// A face at the standard size, with levels of mean 0 and deviation 1.
struct StandardFace {
  Matrix<float> levels;
  Mask inside;  ///< 0 along the border, so that every pixel inside has all of its neighbors.
  float left = 0, top = 0, step_x = 1, step_y = 1;  ///< Pixel (x, y) is at left + x step_x, top + y step_y.
  FaceMinutiae frame;                               ///< Center and size in the image, with no minutiae.
};

StandardFace standard_face(ConstFloatRows levels);

/// Perona-Malik diffusion over four neighbors. Nothing flows across the image's border.
Matrix<float> diffused(ConstFloatRows levels, int steps, float edge);

/// The lowest level under a disk around each pixel.
Matrix<float> eroded(ConstFloatRows levels, float radius);

/// The levels less their opening by a disk.
Matrix<float> white_top_hat(ConstFloatRows levels, float radius);

/// The pixels inside whose top-hat t is above `threshold` times the typical one, sum(t^2) / sum(t).
Mask thresholded(ConstFloatRows top_hat, const Mask& inside, float threshold);

/// Lines one pixel wide with the connections of `shapes`, which is 0 along its border, and without short spurs.
Mask skeleton_of(const Mask& shapes);

/// The `most` junctions of a skeleton that are strongest in `top_hat`, with directions from `levels`.
std::vector<Minutia> find_minutiae(const Mask& skeleton, ConstFloatRows top_hat, ConstFloatRows levels, Index most);

}  // namespace gaussid::vessels
