#include <png.h>

#include <string>

#include "gaussid/error.h"
#include "gaussid/gray.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

[[noreturn]] void fail(png_structp /*png*/, const char* message) {
  throw ImageError(std::string("damaged PNG: ") + message);
}

void read_bytes(png_structp png, png_bytep out, std::size_t count) {
  Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
  if (rest.size() < count) throw ImageError("PNG data ends early");
  std::copy_n(rest.data(), count, out);
  rest = rest.subspan(count);
}

struct Reader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);

  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

void read_rows(const Reader& reader, MatrixView<std::uint8_t> out) {
  std::vector<png_bytep> rows(out.rows());
  for (Index y = 0; y < out.rows(); ++y) rows[y] = out.row(y).data();
  png_read_image(reader.png, rows.data());
}

Image turned(const Reader& reader, Image image) {
  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(reader.png, reader.info, &size, &exif);
  return upright(std::move(image), exif_orientation({exif, size}));
}

Image read_fine_gray(const Reader& reader, Index height, Index width) {
  const Matrix<std::uint8_t> big_endian(height, 2 * width);
  read_rows(reader, big_endian);
  const Matrix<float> levels(height, width);
  for (Index i = 0; i < height * width; ++i) {
    levels.data()[i] = static_cast<float>(256 * big_endian.data()[2 * i] + big_endian.data()[2 * i + 1]) / kFineSteps;
  }
  return gray_image(levels, true);
}

}  // namespace

Image decode_png(Bytes bytes) {
  const Reader reader;
  png_set_read_fn(reader.png, &bytes, read_bytes);
  png_read_info(reader.png, reader.info);
  const Index height = png_get_image_height(reader.png, reader.info),
              width = png_get_image_width(reader.png, reader.info);
  check_image_size(height, width);
  png_set_expand(reader.png);
  png_set_strip_alpha(reader.png);
  const bool gray = (png_get_color_type(reader.png, reader.info) & PNG_COLOR_MASK_COLOR) == 0;
  if (gray && png_get_bit_depth(reader.png, reader.info) == 16)
    return turned(reader, read_fine_gray(reader, height, width));
  png_set_scale_16(reader.png);
  png_set_gray_to_rgb(reader.png);
  Image image = blank_image(height, width);
  read_rows(reader, {image.rgb.data(), height, 3 * width});
  return turned(reader, std::move(image));
}

}  // namespace gaussid
