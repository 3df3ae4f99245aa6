#include "gaussid/on_device.h"

#include <fmt/core.h>

#include "host/core/parallel.h"
#include "host/image/codecs.h"
#include "kernels/cuda/backend.h"
#include "kernels/devices.h"

namespace gaussid {
namespace {

constexpr Index kFloatBytes = sizeof(float);

int existing_gpu(std::optional<int> gpu) { return choose_gpus({Device::cuda, gpu}, true).front(); }

template <class Settings>
Extractor extractor_on(int gpu, const Settings& settings, ComputeOptions compute) {
  const auto kept = cuda::keep_current_gpu();
  compute.gpu = gpu;
  return Extractor(settings, compute);
}

void extract_through_host(const Extractor& extractor, const DeviceImages& images, const DeviceRows& rows) {
  constexpr Index kBytesAtOnce = 256 << 20;
  const Index bytes_each = Index{3} * images.height * images.width + rows.cols() * kFloatBytes;
  const Index batch = pieces(kBytesAtOnce, bytes_each);
  for (Index first = 0; first < images.count; first += batch) {
    const Matrix<float> part = extractor.extract(cuda::download(images, first, std::min(batch, images.count - first)));
    cuda::copy_bytes(rows.gpu(), rows.data() + first * rows.cols(), part.data(),
                     part.rows() * part.cols() * kFloatBytes);
  }
}

}  // namespace

DeviceRows::DeviceRows(int gpu, Index rows, Index cols) : gpu_(existing_gpu(gpu)), rows_(rows), cols_(cols) {
  if (rows < 0 || cols < 0 || rows > std::numeric_limits<Index>::max() / kFloatBytes / std::max<Index>(cols, 1)) {
    throw Error(fmt::format("there can be no matrix of {} x {} values", rows, cols));
  }
  const auto kept = cuda::keep_current_gpu();
  memory_ = cuda::allocate(gpu, rows * cols * kFloatBytes);
}

Matrix<float> DeviceRows::to_host() const {
  const auto kept = cuda::keep_current_gpu();
  Matrix<float> values(rows_, cols_);
  cuda::copy_bytes(gpu_, values.data(), data(), rows_ * cols_ * kFloatBytes);
  return values;
}

DeviceExtractor::DeviceExtractor(const DescriptorOptions& options, const ComputeOptions& compute)
    : gpu_(existing_gpu(compute.gpu)), extractor_(extractor_on(gpu_, options, compute)) {}

DeviceExtractor::DeviceExtractor(const Model& model, const ComputeOptions& compute)
    : gpu_(existing_gpu(compute.gpu)), extractor_(extractor_on(gpu_, model, compute)) {}

DeviceRows DeviceExtractor::extract(const DeviceImages& images) const {
  if (images.gpu != gpu_) {
    throw Error(fmt::format("the images are on GPU {}, but the extractor was made for GPU {}", images.gpu, gpu_));
  }
  if (images.count != 0) check_image_size(images.height, images.width);
  DeviceRows rows(gpu_, images.count, length());
  if (images.count == 0) return rows;
  const auto kept = cuda::keep_current_gpu();
  cuda::await(images);
  if (!extractor_.extract_on_device(images, {rows.data(), rows.rows(), rows.cols()})) {
    extract_through_host(extractor_, images, rows);
  }
  return rows;
}

bool DeviceExtractor::stays_on_device() const { return extractor_.stays_on_device(); }

}  // namespace gaussid
