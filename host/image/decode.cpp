#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

using namespace std::string_view_literals;
using Decoder = Image (*)(Bytes);

Decoder decoder_for(Bytes bytes) {
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()), std::min(bytes.size(), kSignatureBytes));
  const auto at = [&](std::size_t offset, std::string_view mark) {
    return start.size() >= offset && start.substr(offset).starts_with(mark);
  };
  if (at(0, "\xff\xd8\xff")) return decode_jpeg;
  if (at(0, "\x89PNG")) return decode_png;
  if ((at(0, "BM") && at(15, "\0"sv)) || at(0, "GIF87a") || at(0, "GIF89a")) return decode_bmp_or_gif;
  if (at(0, "II*\0"sv) || at(0, "MM\0*"sv) || at(0, "II+\0"sv) || at(0, "MM\0+"sv)) return decode_tiff;
  if (at(0, "RIFF") && at(8, "WEBP")) return decode_webp;
  if ((at(0, "P2") || at(0, "P3") || at(0, "P5") || at(0, "P6")) && (at(2, "\n") || at(2, " ") || at(2, "\r"))) {
    return decode_netpbm;
  }
  return nullptr;
}

}  // namespace

bool has_image_signature(Bytes start) { return decoder_for(start) != nullptr; }

Image decode_image(Bytes bytes) {
  if (bytes.empty()) throw ImageError("the file is empty");
  const Decoder decode = decoder_for(bytes);
  if (decode == nullptr) throw ImageError("not a JPEG, PNG, BMP, GIF, TIFF, WebP, PGM or PPM image");
  return decode(bytes);
}

void check_image_size(std::int64_t height, std::int64_t width) {
  if (height < 1 || width < 1) throw ImageError("the image has no pixels");
  if (height > kMaxImagePixels / width) {
    throw ImageError(
        fmt::format("{} x {} pixels is past the limit of {} megapixels", width, height, kMaxImagePixels / 1'000'000));
  }
}

void check_image(const Image& image) {
  check_image_size(image.height, image.width);
  const std::int64_t pixels = std::int64_t{image.height} * image.width;
  if (std::ssize(image.rgb) != 3 * pixels) throw Error("an image's rgb must hold 3 x height x width bytes");
  if (!image.fine_gray.empty() && std::ssize(image.fine_gray) != pixels) {
    throw Error("an image's fine_gray must be empty, or hold height x width levels");
  }
}

Image blank_image(std::int64_t height, std::int64_t width) {
  check_image_size(height, width);
  return {static_cast<int>(height), static_cast<int>(width), std::vector<std::uint8_t>(3 * height * width)};
}

}  // namespace gaussid
