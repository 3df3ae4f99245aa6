// CUDA's memory and streams on the host.

#include <cuda_runtime.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

struct EmulatedStream {
  std::vector<std::function<void()>> work;
};

namespace {

std::mutex allocations_mutex;
std::map<const char*, std::size_t> allocations;
std::size_t used_bytes = 0;

void* poisoned(std::size_t bytes) { return std::memset(std::malloc(bytes), 0xff, bytes); }

}  // namespace

emulation::Faults& emulation::faults() {
  static Faults faults;
  return faults;
}

bool emulation::is_device_memory(const void* pointer) {
  const std::lock_guard lock(allocations_mutex);
  auto after = allocations.upper_bound(static_cast<const char*>(pointer));
  return after != allocations.begin() && (--after, pointer < after->first + after->second);
}

void emulation::enqueue(cudaStream_t stream, std::function<void()> work) { stream->work.push_back(std::move(work)); }

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = emulation::faults().gpus;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*gpu*/) {
  *properties = {"emulated GPU", emulation::faults().memory_bytes};
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) { return gpu < emulation::faults().gpus ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::lock_guard lock(allocations_mutex);
  *total = emulation::faults().memory_bytes;
  *free = *total - used_bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  const std::lock_guard lock(allocations_mutex);
  if (used_bytes + bytes > emulation::faults().memory_bytes) return cudaErrorMemoryAllocation;
  *memory = poisoned(bytes);
  used_bytes += allocations[static_cast<char*>(*memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::lock_guard lock(allocations_mutex);
  used_bytes -= allocations.extract(static_cast<char*>(memory)).mapped();
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  *memory = poisoned(bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new EmulatedStream;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  for (const auto& work : std::exchange(stream->work, {})) work();
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  if (width > to_pitch || width > from_pitch || emulation::is_device_memory(to) == emulation::is_device_memory(from)) {
    return cudaErrorInvalidValue;
  }
  emulation::enqueue(stream, [=] {
    for (std::size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
    }
  });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
