#pragma once

// The part of CUDA that gaussid uses, on the host: a thread per CUDA thread, and a block at a time. Streams put off
// their work until they are waited for, and fresh device memory is NaN, so a missing wait or write shows in results.

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own names.
#define __global__
#define __device__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define cudaStreamPerThread emulation::own_stream()
#define CUDART_VERSION 13000

struct alignas(16) float4 {
  float x, y, z, w;
};

struct dim3 {
  explicit constexpr dim3(unsigned first = 1) : x(first) {}
  unsigned x;
};

extern constinit thread_local dim3 threadIdx, blockIdx, blockDim;

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorInvalidValue, cudaErrorInsufficientDriver };
enum cudaMemcpyKind { cudaMemcpyDefault };
inline constexpr unsigned cudaStreamNonBlocking = 1, cudaHostRegisterPortable = 1;
using cudaStream_t = struct EmulatedStream*;

struct cudaDeviceProp {
  char name[256];
  std::size_t totalGlobalMem;
};

enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice, cudaMemoryTypeManaged };

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

enum cudaMemAllocationType { cudaMemAllocationTypePinned };
enum cudaMemLocationType { cudaMemLocationTypeDevice };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold };
using cudaMemPool_t = int*;

struct cudaMemPoolProps {
  cudaMemAllocationType allocType;
  struct {
    cudaMemLocationType type;
    int id;
  } location;
};

namespace emulation {

/// What tests can do to the emulated machine.
struct Faults {
  int gpus = 1;
  std::size_t memory_bytes = std::size_t{4} << 30U;
  bool skip_kernels = false;
  int largest_eigenproblem = 1 << 30;  ///< Past it, cuSOLVER cannot give a workspace's length.
};

/// Since the program started.
struct Counts {
  std::atomic<std::size_t> allocations, uploaded_bytes, downloaded_bytes;
};

Faults& faults();
Counts& counts();
cudaStream_t own_stream();
bool is_device_memory(const void* pointer);
void enqueue(cudaStream_t stream, std::function<void()> work);
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);
std::uint64_t exchange(std::uint64_t bits, unsigned lane_mask);

}  // namespace emulation

void __syncthreads();
void __syncwarp();

inline float4 __ldg(const float4* address) { return *address; }

template <class T>
T __shfl_xor_sync(unsigned /*members*/, T value, int lane_mask) {
  return static_cast<T>(
      std::bit_cast<double>(emulation::exchange(std::bit_cast<std::uint64_t>(double{value}), lane_mask)));
}

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu);
cudaError_t cudaSetDevice(int gpu);
cudaError_t cudaGetDevice(int* gpu);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* memory);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream);

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** pointers,
                             std::size_t /*shared*/, cudaStream_t stream) {
  if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidValue;
  const auto arguments = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple(*static_cast<Parameters*>(pointers[I])...);
  }
  (std::index_sequence_for<Parameters...>{});
  emulation::enqueue(stream, [=] { emulation::run_grid(grid.x, block.x, [&] { std::apply(kernel, arguments); }); });
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
