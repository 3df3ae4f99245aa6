// Device memory that is shared with the caller.

#include <fmt/core.h>

#include "gaussid/on_device.h"
#include "kernels/cuda/backend.h"
#include "kernels/cuda/runtime.h"

namespace gaussid::cuda {

std::shared_ptr<void> keep_current_gpu() {
  return {nullptr, [before = current_gpu()](void*) {
            int now = before;
            cudaGetDevice(&now);
            if (now != before) cudaSetDevice(before);
          }};
}

std::shared_ptr<void> allocate(int gpu, Index bytes) {
  use_gpu(gpu);
  return {allocate_on_device(bytes), [gpu](void* memory) { release_on(gpu, [&] { cudaFree(memory); }); }};
}

void copy_bytes(int gpu, void* to, const void* from, Index bytes) {
  use_gpu(gpu);
  const Stream stream;
  stream.copy(static_cast<char*>(to), static_cast<const char*>(from), bytes);
  stream.wait();
}

void await(const DeviceImages& images) {
  use_gpu(images.gpu);
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, images.data), "asking where the images are");
  // A kernel that read any other address would end CUDA for the whole process.
  if (place.type != cudaMemoryTypeManaged && (place.type != cudaMemoryTypeDevice || place.device != images.gpu)) {
    throw Error(fmt::format("the images are not in the memory of GPU {}", images.gpu));
  }
  check(cudaDeviceSynchronize(), "waiting for the images");
}

}  // namespace gaussid::cuda
