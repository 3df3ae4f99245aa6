#include <webp/decode.h>

#include "gaussid/error.h"
#include "host/image/codecs.h"

namespace gaussid {

Image decode_webp(Bytes bytes) {
  int width = 0, height = 0;
  if (WebPGetInfo(bytes.data(), bytes.size(), &width, &height) == 0) throw ImageError("damaged WebP header");
  Image image = blank_image(height, width);
  if (WebPDecodeRGBInto(bytes.data(), bytes.size(), image.rgb.data(), image.rgb.size(), 3 * width) == nullptr) {
    throw ImageError("WebP data ends early, is damaged or is an animation");
  }
  return image;
}

}  // namespace gaussid
