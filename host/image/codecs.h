#pragma once

// One decoder per format. Each throws ImageError with the cause, and refuses data that ends early.

#include <algorithm>
#include <string_view>

#include "gaussid/image.h"

namespace gaussid {

using Bytes = std::span<const std::uint8_t>;

Image decode_jpeg(Bytes bytes);
Image decode_png(Bytes bytes);
Image decode_bmp_or_gif(Bytes bytes);
bool is_run_length_bmp(Bytes bytes);
Image decode_run_length_bmp(Bytes bytes);
Image decode_tiff(Bytes bytes);
Image decode_webp(Bytes bytes);
Image decode_netpbm(Bytes bytes);

std::vector<std::uint8_t> encode_jpeg(const Image& image);

/// Gray if the image is, and of 16 bits if it has fine levels.
std::vector<std::uint8_t> encode_png(const Image& image);

/// Throws ImageError for an image that is empty or past the pixel limit.
void check_image_size(std::int64_t height, std::int64_t width);
/// Also throws Error if a caller's image does not hold as many pixels as it says.
void check_image(const Image& image);
Image blank_image(std::int64_t height, std::int64_t width);

/// 16-bit levels in one 8-bit level.
inline constexpr float kFineSteps = 257;

inline constexpr std::size_t kSignatureBytes = 16;

/// Whether a file that starts with these bytes is in one of the formats above.
bool has_image_signature(Bytes start);

/// 1, for upright, if the block has none.
int exif_orientation(Bytes block);

/// Turns an image upright, given its EXIF or TIFF orientation from 1 to 8.
Image upright(Image image, int orientation);

}  // namespace gaussid
