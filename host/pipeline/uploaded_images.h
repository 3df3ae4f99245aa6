#pragma once

#include "gaussid/on_device.h"
#include "kernels/cuda/backend.h"

namespace gaussid {

/// Images of one size in a GPU's memory, for trying DeviceExtractor. Each is three planes, as PyTorch keeps them.
class UploadedImages : public DeviceImages {
 public:
  UploadedImages(int on, std::span<const Image> images)
      : DeviceImages{nullptr, on, std::ssize(images), images.front().height, images.front().width} {
    row_stride = width;
    pixel_stride = 1;
    channel_stride = Index{height} * width;
    const Matrix<std::uint8_t> planes(count, image_stride);
    for (Index i = 0; i < count; ++i) {
      for (Index byte = 0; byte < image_stride; ++byte)
        planes(i, byte % 3 * channel_stride + byte / 3) = images[i].rgb[byte];
    }
    memory_ = cuda::allocate(gpu, count * image_stride);
    cuda::copy_bytes(gpu, memory_.get(), planes.data(), count * image_stride);
    data = static_cast<const std::uint8_t*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace gaussid
