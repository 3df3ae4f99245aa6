// PGM and PPM, binary or plain, at any depth. stb_image reads neither the plain forms nor depths other than 8 rightly.

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

constexpr const char* kEndsEarly = "PGM or PPM data ends early";

Index next_number(std::string_view& text) {
  const auto skip_to = [&](std::size_t position) { text.remove_prefix(std::min(position, text.size())); };
  for (skip_to(text.find_first_not_of(" \t\r\n")); text.starts_with('#'); skip_to(text.find_first_not_of(" \t\r\n"))) {
    skip_to(text.find_first_of("\r\n"));
  }
  const std::optional<Index> number = take_number(text);
  if (!number || *number < 0 || *number > kMaxImagePixels)
    throw ImageError(text.empty() ? kEndsEarly : "damaged PGM or PPM: expected a number");
  return *number;
}

}  // namespace

Image decode_netpbm(Bytes bytes) {
  const bool plain = bytes[1] <= '3';
  const Index channels = bytes[1] == '3' || bytes[1] == '6' ? 3 : 1;
  std::string_view text(reinterpret_cast<const char*>(bytes.data()) + 2, bytes.size() - 2);
  const Index width = next_number(text), height = next_number(text), white = next_number(text);
  check_image_size(height, width);
  if (white < 1 || white > 65535) throw ImageError("damaged PGM or PPM: its largest value is not from 1 to 65535");
  const Index samples = height * width * channels, depth = plain || white > 255 ? 2 : 1;
  if (std::ssize(text) < samples * depth + (plain ? 0 : 1)) throw ImageError(kEndsEarly);

  Image image = blank_image(height, width);
  if (channels == 1 && white > 255) image.fine_gray.resize(samples);
  const Bytes raster = bytes.last(text.size() - 1);
  for (Index i = 0; i < samples; ++i) {
    const Index value = plain ? next_number(text) : depth == 1 ? raster[i] : raster[2 * i] * 256 + raster[2 * i + 1];
    // Without a line break after it, a short number may have lost its last digits.
    if (plain && text.empty() && 10 * value <= white)
      throw ImageError(std::string(kEndsEarly) + ", or lacks its last line break");
    const Index level = white == 255 ? std::min(value, white) : (std::min(value, white) * 255 + white / 2) / white;
    if (!image.fine_gray.empty()) {
      image.fine_gray[i] =
          static_cast<float>(255.0 * static_cast<double>(std::min(value, white)) / static_cast<double>(white));
    }
    std::fill_n(&image.rgb[channels == 1 ? 3 * i : i], channels == 1 ? 3 : 1, static_cast<std::uint8_t>(level));
  }
  return image;
}

}  // namespace gaussid
