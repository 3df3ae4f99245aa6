#include "gaussid/error.h"
#include "gaussid/matrix.h"
#include "host/image/codecs.h"

namespace gaussid {

Image crop(const Image& image, const Box& box) {
  check_image(image);
  const auto clipped = [](Index position, int side) { return std::clamp<Index>(position, 0, side); };
  const Index left = clipped(box.x, image.width), top = clipped(box.y, image.height);
  const Index width = clipped(Index{box.x} + box.width, image.width) - left;
  const Index height = clipped(Index{box.y} + box.height, image.height) - top;
  if (width < 1 || height < 1) throw ImageError("the box has no pixel within its frame");
  Image part = blank_image(height, width);
  copy(MatrixView(image.rgb.data(), image.height, Index{3} * image.width).block(top, 3 * left, height, 3 * width),
       MatrixView(part.rgb.data(), height, 3 * width));
  if (image.fine_gray.empty()) return part;
  part.fine_gray.resize(height * width);
  copy(MatrixView(image.fine_gray.data(), image.height, image.width).block(top, left, height, width),
       MatrixView(part.fine_gray.data(), height, width));
  return part;
}

}  // namespace gaussid
