// stb_image refuses run-length BMP, which ImageMagick writes for any image with a palette.

#include <cstring>

#include "gaussid/error.h"
#include "gaussid/matrix.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

// Positions in the file.
constexpr Index kDataOffset = 10, kHeaderSize = 14, kWidth = 18, kHeight = 22, kCompression = 30, kShortestHeaders = 54;
constexpr int kEightBits = 1, kFourBits = 2;

Index field(Bytes bytes, Index position) {
  std::int32_t value = 0;
  std::memcpy(&value, &bytes[position], sizeof value);
  return value;
}

}  // namespace

bool is_run_length_bmp(Bytes bytes) {
  if (std::ssize(bytes) < kShortestHeaders || bytes[0] != 'B' || field(bytes, kHeaderSize) < 40) return false;
  return field(bytes, kCompression) == kEightBits || field(bytes, kCompression) == kFourBits;
}

Image decode_run_length_bmp(Bytes bytes) {
  const auto byte_at = [&](Index position) -> int {
    if (position < 0 || position >= std::ssize(bytes)) throw ImageError("BMP data ends early");
    return bytes[position];
  };
  const bool nibbles = field(bytes, kCompression) == kFourBits;
  const Index palette = kHeaderSize + field(bytes, kHeaderSize);
  Image image = blank_image(field(bytes, kHeight), field(bytes, kWidth));
  Index x = 0, y = 0, at = field(bytes, kDataOffset);
  const auto put = [&](int packed, int place) {
    const Index color = !nibbles ? packed : place % 2 == 0 ? packed / 16 : packed % 16;
    // Some programs run on into a line's padding.
    for (int c = 0; c < 3 && x < image.width && y < image.height; ++c) {
      image.rgb[3 * ((image.height - 1 - y) * image.width + x) + c] = byte_at(palette + 4 * color + 2 - c);
    }
    ++x;
  };
  enum Escape { kEndOfLine, kEndOfImage, kJump };
  for (;;) {
    const int count = byte_at(at++), value = byte_at(at++);
    for (int i = 0; i < count; ++i) put(value, i);
    if (count > 0) continue;
    if (value == kEndOfImage) return image;
    if (value == kEndOfLine) {
      x = 0;
      ++y;
    } else if (value == kJump) {
      x += byte_at(at++);
      y += byte_at(at++);
    } else {
      for (int i = 0; i < value; ++i) put(byte_at(at + (nibbles ? i / 2 : i)), i);
      at += ((nibbles ? (value + 1) / 2 : value) + 1) & ~1;
    }
  }
}

}  // namespace gaussid
