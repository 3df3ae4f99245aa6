#include <webp/decode.h>

#include <cstring>

#include "gaussid/error.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

Bytes exif_chunk(Bytes bytes) {
  constexpr std::size_t kFileHeader = 12, kChunkHeader = 8;
  std::uint32_t size = 0;
  for (std::size_t at = kFileHeader; at + kChunkHeader <= bytes.size(); at += kChunkHeader + size + size % 2) {
    std::memcpy(&size, &bytes[at + 4], sizeof size);
    const Bytes rest = bytes.subspan(at + kChunkHeader);
    if (std::memcmp(&bytes[at], "EXIF", 4) == 0 && size <= rest.size()) return rest.first(size);
  }
  return {};
}

}  // namespace

Image decode_webp(Bytes bytes) {
  int width = 0, height = 0;
  if (WebPGetInfo(bytes.data(), bytes.size(), &width, &height) == 0) throw ImageError("damaged WebP header");
  Image image = blank_image(height, width);
  if (WebPDecodeRGBInto(bytes.data(), bytes.size(), image.rgb.data(), image.rgb.size(), 3 * width) == nullptr) {
    throw ImageError("WebP data ends early, is damaged or is an animation");
  }
  return upright(std::move(image), exif_orientation(exif_chunk(bytes)));
}

}  // namespace gaussid
