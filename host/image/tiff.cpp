#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>

#include "gaussid/error.h"
#include "gaussid/gray.h"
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

std::uint16_t short_field(TIFF* tiff, std::uint32_t tag) {
  std::uint16_t value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

/// Every other format ignores alpha. libtiff multiplies by it, unless it believes that this has been done.
void keep_colors_under_alpha(TIFF* tiff) {
  std::uint16_t count = 0;
  std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  const std::uint16_t multiplied = EXTRASAMPLE_ASSOCALPHA;
  if (count == 1 && kinds[0] == EXTRASAMPLE_UNASSALPHA) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &multiplied);
}

/// libtiff's own conversion would keep 8 of the 16 bits. False if the data cannot be read.
bool read_fine_gray(TIFF* tiff, FloatRows levels) {
  const bool tiled = TIFFIsTiled(tiff) != 0;
  std::uint32_t piece_width = levels.cols(), piece_height = 1;
  if (tiled) {
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &piece_width);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &piece_height);
  }
  check_image_size(piece_height, piece_width);
  const unsigned flipped = (short_field(tiff, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT ? 0x8000U : 0U) ^
                           (short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE ? 0xffffU : 0U);
  const Matrix<std::uint16_t> piece(piece_height, piece_width);
  for (std::uint32_t top = 0; top < levels.rows(); top += piece_height) {
    for (std::uint32_t left = 0; left < levels.cols(); left += piece_width) {
      if ((tiled ? TIFFReadTile(tiff, piece.data(), left, top, 0, 0) : TIFFReadScanline(tiff, piece.data(), top)) < 0)
        return false;
      for (Index y = 0; y < std::min(piece.rows(), levels.rows() - top); ++y) {
        for (Index x = 0; x < std::min(piece.cols(), levels.cols() - left); ++x) {
          levels(top + y, left + x) = static_cast<float>(piece(y, x) ^ flipped) / kFineSteps;
        }
      }
    }
  }
  return true;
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
  check_image_size(height, width);
  if (short_field(tiff.get(), TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP) {
    throw ImageError("a TIFF of floating-point values does not say which is white; save it with 16-bit integers");
  }
  if (short_field(tiff.get(), TIFFTAG_BITSPERSAMPLE) == 16 && short_field(tiff.get(), TIFFTAG_SAMPLESPERPIXEL) == 1 &&
      short_field(tiff.get(), TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK) {
    const Matrix<float> levels(height, width);
    if (!read_fine_gray(tiff.get(), levels)) throw ImageError("unreadable TIFF: " + source.first_error);
    return upright(gray_image(levels, true), orientation);
  }
  keep_colors_under_alpha(tiff.get());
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
