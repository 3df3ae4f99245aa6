// CUDA's memory and streams on the host.

#include <cuda_runtime.h>

#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

struct EmulatedStream {
  std::vector<std::function<void()>> work;
};

namespace {

struct Allocation {
  std::size_t bytes;
  int gpu;
};

thread_local int current_gpu = 0;
std::mutex allocations_mutex;
std::map<const char*, Allocation> allocations;
std::size_t used_bytes = 0;

constexpr std::align_val_t kAlignment{256};

void* poisoned(std::size_t bytes) {
  ++emulation::counts().allocations;
  return std::memset(::operator new(bytes, kAlignment), 0xff, bytes);
}

}  // namespace

emulation::Faults& emulation::faults() {
  static Faults faults;
  return faults;
}

cudaStream_t emulation::own_stream() {
  thread_local EmulatedStream stream;
  return &stream;
}

emulation::Counts& emulation::counts() {
  static Counts counts;
  return counts;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const std::lock_guard lock(allocations_mutex);
  auto after = allocations.upper_bound(static_cast<const char*>(pointer));
  *attributes = {cudaMemoryTypeUnregistered, -1};
  if (after != allocations.begin() && (--after, pointer < after->first + after->second.bytes)) {
    *attributes = {cudaMemoryTypeDevice, after->second.gpu};
  }
  return cudaSuccess;
}

bool emulation::is_device_memory(const void* pointer) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, pointer);
  return attributes.type == cudaMemoryTypeDevice;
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

cudaError_t cudaSetDevice(int gpu) {
  if (gpu >= emulation::faults().gpus) return cudaErrorInvalidValue;
  current_gpu = gpu;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current_gpu;
  return cudaSuccess;
}

// It is called for the work of other libraries, of which there is none here.
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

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
  allocations[static_cast<char*>(*memory)] = {bytes, current_gpu};
  used_bytes += bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::lock_guard lock(allocations_mutex);
  used_bytes -= allocations.extract(static_cast<char*>(memory)).mapped().bytes;
  ::operator delete(memory, kAlignment);
  return cudaSuccess;
}

// A pool is the number of its GPU.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  static std::list<int> pools;
  *pool = &pools.emplace_back(properties->location.id);
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool, cudaStream_t) {
  return *pool == current_gpu ? cudaMalloc(memory, bytes) : cudaErrorInvalidValue;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  if (stream->work.empty()) return cudaFree(memory);
  emulation::enqueue(stream, [memory] { cudaFree(memory); });
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void*, std::size_t, unsigned) {
  ++emulation::counts().allocations;
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void*) { return cudaSuccess; }

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  emulation::enqueue(stream, [=] { std::memset(memory, value, bytes); });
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
  const bool to_device = emulation::is_device_memory(to), from_device = emulation::is_device_memory(from);
  if (width > to_pitch || width > from_pitch || (!to_device && !from_device)) return cudaErrorInvalidValue;
  if (!from_device) emulation::counts().uploaded_bytes += width * height;
  if (!to_device) emulation::counts().downloaded_bytes += width * height;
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
