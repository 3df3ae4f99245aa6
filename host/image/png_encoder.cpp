#include <libdeflate.h>
#include <png.h>

#include <cmath>
#include <memory>
#include <string>

#include "gaussid/error.h"
#include "host/image/codecs.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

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
  if (image.fine_gray.empty()) {
    std::vector<std::uint8_t> bytes(image.rgb.size() / 3);
    if (!simd::kernels().bytes_of_gray_pixels(image.rgb.data(), std::ssize(bytes), bytes.data())) return {};
    return bytes;
  }
  std::vector<std::uint8_t> samples(2 * image.fine_gray.size());
  std::uint8_t* out = samples.data();
  for (const float level : image.fine_gray) {
    const long value = std::lround(std::clamp(level * kFineSteps, 0.0F, 65535.0F));
    *out++ = static_cast<std::uint8_t>(value / 256);
    *out++ = static_cast<std::uint8_t>(value % 256);
  }
  return samples;
}

/// Each row as PNG's filter "sub" has it: its bytes less those of the pixel to the left.
std::vector<std::uint8_t> filtered(Bytes samples, Index height, Index width) {
  const Index row_bytes = std::ssize(samples) / height, pixel_bytes = row_bytes / width;
  std::vector<std::uint8_t> rows(samples.size() + height);
  for (Index y = 0; y < height; ++y) {
    const std::uint8_t* const in = &samples[y * row_bytes];
    std::uint8_t* const out = &rows[y * (row_bytes + 1) + 1];
    out[-1] = PNG_FILTER_VALUE_SUB;
    std::copy_n(in, pixel_bytes, out);
    for (Index i = pixel_bytes; i < row_bytes; ++i) out[i] = in[i] - in[i - pixel_bytes];
  }
  return rows;
}

/// libpng would use zlib, which at its fastest takes 1.6 times as long, for files a twelfth smaller.
std::vector<std::uint8_t> deflated(Bytes bytes) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> fastest(libdeflate_alloc_compressor(1),
                                                                                         libdeflate_free_compressor);
  if (!fastest) throw std::bad_alloc();
  std::vector<std::uint8_t> out(libdeflate_zlib_compress_bound(fastest.get(), bytes.size()));
  out.resize(libdeflate_zlib_compress(fastest.get(), bytes.data(), bytes.size(), out.data(), out.size()));
  return out;
}

}  // namespace

std::vector<std::uint8_t> encode_png(const Image& image) {
  const std::vector<std::uint8_t> gray = gray_samples(image);
  const std::vector<std::uint8_t> data = deflated(filtered(gray.empty() ? image.rgb : gray, image.height, image.width));
  std::vector<std::uint8_t> bytes;
  const Writer writer;
  png_set_write_fn(writer.png, &bytes, write_bytes, [](png_structp) {});
  png_set_IHDR(writer.png, writer.info, image.width, image.height, image.fine_gray.empty() ? 8 : 16,
               gray.empty() ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(writer.png, writer.info);
  png_write_chunk(writer.png, reinterpret_cast<png_const_bytep>("IDAT"), data.data(), data.size());
  png_write_chunk(writer.png, reinterpret_cast<png_const_bytep>("IEND"), nullptr, 0);
  return bytes;
}

}  // namespace gaussid
