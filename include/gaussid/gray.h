#pragma once

// Gray images in floats, on which the face descriptors work. White is 255 at any depth.

#include "gaussid/image.h"
#include "gaussid/matrix.h"

namespace gaussid {

/// An image's fine levels if it has them, else 0.299 R + 0.587 G + 0.114 B.
Matrix<float> gray_levels(const Image& image);

/// The levels clamped to 0..255. If `fine`, the image keeps them unrounded too.
Image gray_image(ConstFloatRows levels, bool fine = false);

/// The filter of resize(Image), without rounding.
Matrix<float> resize(Matrix<float> levels, int height, int width);

/// The smallest and the largest.
std::pair<float, float> level_range(ConstFloatRows levels);

/// The bounding box of the warm region of a thermal image, without specks; all of an image that is flat.
Box foreground_box(ConstFloatRows levels);

}  // namespace gaussid
