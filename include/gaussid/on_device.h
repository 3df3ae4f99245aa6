#pragma once

// Extraction from a GPU's memory to the same GPU's memory. No call here changes the calling thread's current device.

#include "gaussid/extractor.h"

namespace gaussid {

/// 8-bit RGB images of one size in a GPU's memory, which belong to someone else.
struct DeviceImages {
  const std::uint8_t* data = nullptr;  ///< The red of the first image's top left pixel.
  int gpu = 0;
  Index count = 0;
  int height = 0, width = 0;
  /// In bytes, and of any sign: DLPack's strides for the shape (count, height, width, 3). Default: packed.
  Index image_stride = Index{3} * height * width, row_stride = Index{3} * width, pixel_stride = 3, channel_stride = 1;
};

/// A packed row-major matrix in a GPU's memory. Copies share the memory, and the last one frees it, on any thread.
class DeviceRows {
 public:
  /// The values are undefined. Throws Error if the GPU is missing or lacks the memory.
  DeviceRows(int gpu, Index rows, Index cols);

  float* data() const { return static_cast<float*>(memory_.get()); }
  int gpu() const { return gpu_; }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  Matrix<float> to_host() const;

 private:
  int gpu_;
  Index rows_, cols_;
  std::shared_ptr<void> memory_;
};

/// An Extractor for images on one GPU: compute.gpu, or else the first. Any thread may call it.
class DeviceExtractor {
 public:
  /// The options must have a size.
  explicit DeviceExtractor(const DescriptorOptions& options = {}, const ComputeOptions& compute = {});
  /// The model must outlive the extractor.
  explicit DeviceExtractor(const Model& model, const ComputeOptions& compute = {});

  /// A row per image, whatever their size. Waits first for all work on the GPU, so any stream may have written the
  /// images; the rows are complete on return.
  DeviceRows extract(const DeviceImages& images) const;

  /// False if a step exists only on the host, so that images and rows are copied there and back.
  bool stays_on_device() const;

  Index length() const { return extractor_.length(); }

 private:
  int gpu_;
  Extractor extractor_;
};

}  // namespace gaussid
