#include <cstdio>
// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "gaussid/error.h"
#include "host/image/codecs.h"

namespace gaussid {
namespace {

[[noreturn]] void fail(j_common_ptr decoder) {
  if (decoder->err->msg_code == JWRN_JPEG_EOF) throw ImageError("JPEG data ends early");
  char message[JMSG_LENGTH_MAX];
  decoder->err->format_message(decoder, message);
  throw ImageError(std::string("damaged JPEG: ") + message);
}

/// libjpeg only warns when it makes up pixels. Its other warnings are about harmless quirks of real cameras' files.
void on_message(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                        code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) fail(decoder);
}

int orientation_in(jpeg_saved_marker_ptr marker) {
  int orientation = 1;
  for (; marker != nullptr && orientation == 1; marker = marker->next)
    orientation = exif_orientation({marker->data, marker->data_length});
  return orientation;
}

}  // namespace

Image decode_jpeg(Bytes bytes) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = fail;
  errors.emit_message = on_message;
  jpeg_create_decompress(&decoder);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&decoder, jpeg_destroy_decompress);
  jpeg_mem_src(&decoder, bytes.data(), bytes.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&decoder, TRUE);

  Image image = blank_image(decoder.image_height, decoder.image_width);
  const bool inks = decoder.num_components == 4;
  decoder.out_color_space = inks ? JCS_CMYK : JCS_RGB;
  jpeg_start_decompress(&decoder);
  const std::size_t width = image.width;
  std::vector<std::uint8_t> cmyk(inks ? 4 * width : 0);
  while (decoder.output_scanline < decoder.output_height) {
    std::uint8_t* rgb = &image.rgb[3 * width * decoder.output_scanline];
    std::uint8_t* line = inks ? cmyk.data() : rgb;
    jpeg_read_scanlines(&decoder, &line, 1);
    // JPEG stores inks inverted, so each channel is its ink's value times black's.
    for (std::size_t i = 0; inks && i < 3 * width; ++i) {
      rgb[i] = static_cast<std::uint8_t>((cmyk[i / 3 * 4 + i % 3] * cmyk[i / 3 * 4 + 3] + 127) / 255);
    }
  }
  return upright(std::move(image), orientation_in(decoder.marker_list));
}

std::vector<std::uint8_t> encode_jpeg(const Image& image) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct encoder{};
  encoder.err = jpeg_std_error(&errors);
  errors.error_exit = fail;
  jpeg_create_compress(&encoder);
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> owner(&encoder, jpeg_destroy_compress);
  std::uint8_t* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&encoder, &bytes, &size);
  encoder.image_height = image.height;
  encoder.image_width = image.width;
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_start_compress(&encoder, TRUE);
  for (std::size_t y = 0; y < encoder.image_height; ++y) {
    auto* line = const_cast<std::uint8_t*>(&image.rgb[3 * y * image.width]);
    jpeg_write_scanlines(&encoder, &line, 1);
  }
  jpeg_finish_compress(&encoder);
  const std::unique_ptr<std::uint8_t, void (*)(void*)> written(bytes, std::free);
  return {bytes, bytes + size};
}

}  // namespace gaussid
