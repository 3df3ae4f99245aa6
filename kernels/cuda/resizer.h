#pragma once

#include "gaussid/image.h"
#include "kernels/cuda/backend.h"
#include "kernels/cuda/runtime.h"
#include "kernels/math/bicubic.h"

namespace gaussid::cuda {

struct StridedPixels {
  const std::uint8_t* data;
  Index row_stride, pixel_stride, channel_stride;
};

/// The resampling of one axis of one image.
struct ResizePass {
  StridedPixels in;
  std::uint8_t* out;
  int height, width;  ///< Of the output; 0 for a pass with nothing to do.
  bool vertical;
  math::Bicubic filter;
  int taps;           ///< 0 copies the pixels.
  bool makes_filter;  ///< Otherwise an earlier image's pass does.
  int* first;
  double* weights;
};

/// Brings a batch of images to the device at one size, bit for bit as resize() does, with buffers that it makes once.
class Resizer {
 public:
  /// For batches of at most `capacity` images, on the thread's GPU.
  Resizer(int height, int width, Index capacity);

  /// The bytes that a batch has for its sources, and again for its filters and half-resized images.
  static Index room_for(int height, int width, Index capacity);
  /// How much of the latter an image needs.
  static Index scratch_for(math::Bicubic vertical, math::Bicubic horizontal);

  /// Each makes a batch of as many of the images as fit, and returns their number. Throws Error if not even one does.
  Index stage(const std::uint8_t* resized, Index count);
  Index stage(std::span<const Image> images);
  Index stage(const DeviceImages& images, Index first);

  void upload(const Stream& stream) const;
  void resize(const Stream& stream) const;

  /// On the device: RGB, one image after another.
  std::uint8_t* pixels() const { return pixels_.get(); }
  Index uploaded_bytes() const { return staged_bytes_; }

 private:
  Index image_bytes() const { return Index{3} * height_ * width_; }
  void clear();
  Index staged_count() const;
  /// False if the batch is full.
  bool add(StridedPixels in, int height, int width);
  ResizePass pass(StridedPixels in, std::uint8_t* out, bool vertical, math::Bicubic filter, int across,
                  const ResizePass* earlier);
  template <class T>
  T* take_scratch(Index count);

  int height_, width_;
  Index capacity_, room_;
  Array<std::uint8_t> staging_, sources_, scratch_, pixels_;
  Array<ResizePass> host_passes_, passes_;  ///< Two for each image.
  Index count_ = 0;                         ///< 0 for a batch that has the size already.
  Index staged_bytes_ = 0, scratch_bytes_ = 0;
};

}  // namespace gaussid::cuda
