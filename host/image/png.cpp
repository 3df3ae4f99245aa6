#include <png.h>
#include <zlib.h>

#include <cmath>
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

[[noreturn]] void fail_to_write(png_structp /*png*/, const char* message) {
  throw Error(std::string("cannot encode a PNG: ") + message);
}

void write_bytes(png_structp png, png_bytep data, std::size_t count) {
  auto& bytes = *static_cast<std::vector<std::uint8_t>*>(png_get_io_ptr(png));
  bytes.insert(bytes.end(), data, data + count);
}

struct Writer {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_to_write, nullptr);
  png_infop info = png_create_info_struct(png);

  ~Writer() { png_destroy_write_struct(&png, &info); }
};

/// A byte for each pixel, or two, big-endian, for fine levels. Empty if the image has color.
std::vector<std::uint8_t> gray_samples(const Image& image) {
  std::vector<std::uint8_t> samples(image.fine_gray.empty() ? image.rgb.size() / 3 : 2 * image.fine_gray.size());
  std::uint8_t* out = samples.data();
  for (const float level : image.fine_gray) {
    const long value = std::lround(std::clamp(level * kFineSteps, 0.0F, 65535.0F));
    *out++ = static_cast<std::uint8_t>(value / 256);
    *out++ = static_cast<std::uint8_t>(value % 256);
  }
  for (const std::uint8_t *pixel = image.rgb.data(), *end = samples.data() + samples.size(); out != end; pixel += 3) {
    if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return {};
    *out++ = pixel[0];
  }
  return samples;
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

std::vector<std::uint8_t> encode_png(const Image& image) {
  const std::vector<std::uint8_t> gray = gray_samples(image);
  const std::vector<std::uint8_t>& samples = gray.empty() ? image.rgb : gray;
  std::vector<std::uint8_t> bytes;
  const Writer writer;
  png_set_write_fn(writer.png, &bytes, write_bytes, [](png_structp) {});
  png_set_IHDR(writer.png, writer.info, image.width, image.height, image.fine_gray.empty() ? 8 : 16,
               gray.empty() ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // Photographs have no repeats worth searching for: this is both faster and smaller.
  png_set_filter(writer.png, 0, PNG_FILTER_SUB);
  png_set_compression_strategy(writer.png, Z_HUFFMAN_ONLY);
  png_write_info(writer.png, writer.info);
  for (Index y = 0; y < image.height; ++y) png_write_row(writer.png, &samples[y * (samples.size() / image.height)]);
  png_write_end(writer.png, nullptr);
  return bytes;
}

}  // namespace gaussid
