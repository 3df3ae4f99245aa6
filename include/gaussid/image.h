#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace gaussid {

/// Larger images are refused from their header, before memory is taken.
inline constexpr std::int64_t kMaxImagePixels = 100'000'000;

/// 8-bit RGB, row by row.
struct Image {
  int height = 0;
  int width = 0;
  std::vector<std::uint8_t> rgb;
  /// For a gray image of more than 8 bits, such as a thermal one: its levels unrounded, with white at 255. Else empty.
  std::vector<float> fine_gray;
};

/// Pixels count from 0 at the top left.
struct Box {
  int x = 0, y = 0, width = 0, height = 0;

  bool operator==(const Box&) const = default;
};

/// The part of the box that lies within the image. Throws ImageError if there is none.
Image crop(const Image& image, const Box& box);

/// Decodes JPEG, PNG, BMP, GIF, TIFF, WebP or PGM/PPM, told apart by content. Throws ImageError.
Image decode_image(std::span<const std::uint8_t> bytes);

/// As decode_image; the error names the file.
Image read_image(const std::filesystem::path& path);

/// Antialiased bicubic resampling with mirrored borders, rounded to 8 bits after each axis.
Image resize(Image image, int height, int width);

}  // namespace gaussid
