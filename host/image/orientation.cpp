#include <libexif/exif-data.h>

#include <memory>
#include <string>

#include "host/image/codecs.h"

namespace gaussid {

int exif_orientation(Bytes block) {
  // libexif wants the mark that JPEG puts before the block, and that PNG and WebP leave out.
  constexpr std::string_view kMark("Exif\0\0", 6);
  std::string marked(block.begin(), block.end());
  if (marked.starts_with("II") || marked.starts_with("MM")) marked.insert(0, kMark);
  if (!marked.starts_with(kMark)) return 1;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(marked.data()), marked.size()), exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry != nullptr && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif.get())) : 1;
}

Image upright(Image image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image result = transposed ? blank_image(image.width, image.height) : blank_image(image.height, image.width);
  std::uint8_t* out = result.rgb.data();
  result.fine_gray.reserve(image.fine_gray.size());
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      const std::ptrdiff_t row = transposed ? x : y, col = transposed ? y : x;
      const std::ptrdiff_t pixel =
          (from_bottom ? image.height - 1 - row : row) * image.width + (from_right ? image.width - 1 - col : col);
      out = std::copy_n(&image.rgb[3 * pixel], 3, out);
      if (!image.fine_gray.empty()) result.fine_gray.push_back(image.fine_gray[pixel]);
    }
  }
  return result;
}

}  // namespace gaussid
