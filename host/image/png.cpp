#include <png.h>

#include <string>

#include "gaussid/error.h"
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

}  // namespace

Image decode_png(Bytes bytes) {
  const Reader reader;
  png_set_read_fn(reader.png, &bytes, read_bytes);
  png_read_info(reader.png, reader.info);
  Image image =
      blank_image(png_get_image_height(reader.png, reader.info), png_get_image_width(reader.png, reader.info));
  png_set_expand(reader.png);
  png_set_scale_16(reader.png);
  png_set_strip_alpha(reader.png);
  png_set_gray_to_rgb(reader.png);
  std::vector<png_bytep> rows(image.height);
  for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &image.rgb[3 * y * image.width];
  png_read_image(reader.png, rows.data());
  return image;
}

}  // namespace gaussid
