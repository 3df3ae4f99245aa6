#include "kernels/cuda/runtime.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "gaussid/error.h"
#include "kernels/cuda/backend.h"

namespace gaussid {

GpuSurvey survey_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    return {{}, fmt::format("there is no NVIDIA driver, or it is older than CUDA {}", CUDART_VERSION / 1000)};
  }
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};
  GpuSurvey survey;
  for (int gpu = 0; gpu < count; ++gpu) {
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, gpu), "reading the device's properties");
    survey.gpus.push_back({properties.name, properties.totalGlobalMem});
  }
  return survey;
}

namespace cuda {
namespace {

void check_allocation(cudaError_t status, Index bytes) {
  if (status == cudaSuccess) return;
  check(status, fmt::format("allocating {:.1f} MB on GPU {}", static_cast<double>(bytes) / 1e6, current_gpu()).c_str());
}

/// Our own, since the default pool's settings belong to the whole process.
cudaMemPool_t pool_of(int gpu) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(mutex);
  if (const auto known = pools.find(gpu); known != pools.end()) return known->second;
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, gpu}};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  std::uint64_t kept_bytes = 512 << 20;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes), "setting up a memory pool");
  return pools[gpu] = pool;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next call would report it again.
  throw Error(
      fmt::format("CUDA failed while {}: {}; --device cpu does without the GPU", doing, cudaGetErrorString(status)));
}

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void use_gpu(int gpu) { check(cudaSetDevice(gpu), "selecting the device"); }

int current_gpu() {
  int gpu = 0;
  check(cudaGetDevice(&gpu), "asking for the current device");
  return gpu;
}

void release_on(int gpu, const std::function<void()>& release) {
  int before = gpu;
  cudaGetDevice(&before);
  if (before != gpu) cudaSetDevice(gpu);
  release();
  if (before != gpu) cudaSetDevice(before);
}

int narrow(Index size) {
  if (std::in_range<int>(size)) return static_cast<int>(size);
  throw Error(fmt::format("a size of {} is past CUDA's 32-bit limit; --device cpu does without the GPU", size));
}

void* allocate_on_device(Index bytes) {
  void* memory = nullptr;
  check_allocation(cudaMalloc(&memory, std::max<Index>(bytes, 1)), bytes);
  return memory;
}

// cudaMallocHost takes 0.4 ms for each MB, under a lock that stops all streams. Huge pages are far fewer to pin.
void* allocate_pinned(Index bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t size = (bytes / kHugePage + 1) * kHugePage;
  std::unique_ptr<void, void (*)(void*)> memory(std::aligned_alloc(kHugePage, size), std::free);
  if (!memory) check(cudaErrorMemoryAllocation, "allocating host memory");
  madvise(memory.get(), size, MADV_HUGEPAGE);
  std::memset(memory.get(), 0xff, size);
  check(cudaHostRegister(memory.get(), size, cudaHostRegisterPortable), "pinning host memory");
  return memory.release();
}

cudaError_t free_pinned(void* memory) {
  const cudaError_t status = cudaHostUnregister(memory);
  std::free(memory);
  return status;
}

std::size_t free_device_bytes() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  return free;
}

Stream::Stream() : stream_(nullptr, cudaStreamDestroy) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);
}

void* Stream::take_from_pool(Index bytes) const {
  void* memory = nullptr;
  check_allocation(cudaMallocFromPoolAsync(&memory, std::max<Index>(bytes, 1), pool_of(current_gpu()), get()), bytes);
  return memory;
}

void Stream::wait() const { check(cudaStreamSynchronize(get()), "computing"); }

}  // namespace cuda
}  // namespace gaussid
