#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>

#include "gaussid/error.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

struct Source {
  Bytes bytes;
  toff_t position = 0;
  std::string first_error;
};

Source& source_of(void* handle) { return *static_cast<Source*>(handle); }

tmsize_t read_bytes(thandle_t handle, void* out, tmsize_t count) {
  Source& source = source_of(handle);
  const Bytes rest = source.bytes.subspan(std::min<toff_t>(source.position, source.bytes.size()));
  count = std::min(count, std::ssize(rest));
  std::copy_n(rest.data(), count, static_cast<std::uint8_t*>(out));
  source.position += count;
  return count;
}

toff_t seek(thandle_t handle, toff_t offset, int whence) {
  Source& source = source_of(handle);
  return source.position = offset + (whence == SEEK_CUR   ? source.position
                                     : whence == SEEK_END ? source.bytes.size()
                                                          : 0);
}

int keep_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format, va_list arguments) {
  char message[256];
  std::vsnprintf(message, sizeof message, format, arguments);
  if (source_of(handle).first_error.empty()) source_of(handle).first_error = message;
  return 1;
}

}  // namespace

Image decode_tiff(Bytes bytes) {
  Source source{bytes};
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &source);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(
      TIFFClientOpenExt(
          "image", "rm", &source, read_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, seek,
          [](thandle_t) { return 0; }, [](thandle_t handle) { return toff_t{source_of(handle).bytes.size()}; }, nullptr,
          nullptr, options.get()),
      TIFFClose);
  if (!tiff) throw ImageError("damaged TIFF: " + source.first_error);

  std::uint32_t width = 0, height = 0;
  std::uint16_t orientation = ORIENTATION_TOPLEFT;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
  Image image = blank_image(height, width);
  std::vector<std::uint32_t> pixels(image.rgb.size() / 3);
  // Asked for the file's own orientation, libtiff leaves the rows as stored; it could flip them but not rotate.
  if (TIFFReadRGBAImageOriented(tiff.get(), width, height, pixels.data(), orientation, 1) == 0) {
    throw ImageError("unreadable TIFF: " + source.first_error);
  }
  for (std::size_t i = 0; i < image.rgb.size(); ++i)
    image.rgb[i] = static_cast<std::uint8_t>(pixels[i / 3] >> i % 3 * 8);
  return upright(std::move(image), orientation);
}

}  // namespace gaussid
