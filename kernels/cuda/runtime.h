#pragma once

// Owners of CUDA's resources, and checked calls.

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid::cuda {

/// Throws Error, naming what was being done.
void check(cudaError_t status, const char* doing);

/// Makes this the calling thread's device.
void use_gpu(int gpu);

int current_gpu();

/// Calls `release` with that GPU as the thread's device, as CUDA's libraries require. For destructors: never throws.
void release_on(int gpu, const std::function<void()>& release);

/// For the libraries' and the grids' 32-bit sizes. Throws Error if it does not fit.
int narrow(Index size);

/// Throws Error, with the sizes, if there is not enough.
void* allocate_on_device(Index bytes);

void* allocate_pinned(Index bytes);
cudaError_t free_pinned(void* memory);

/// Of the calling thread's device.
std::size_t free_device_bytes();

template <class T>
using Array = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <class T>
Array<T> device_array(Index count) {
  return {static_cast<T*>(allocate_on_device(count * Index{sizeof(T)})), cudaFree};
}

template <class T>
Array<T> pinned_array(Index count) {
  return {static_cast<T*>(allocate_pinned(count * Index{sizeof(T)})), free_pinned};
}

/// Memory that one stream uses for a short while. It comes from a pool, since cudaFree waits for the whole device.
template <class T>
using Temporary = std::unique_ptr<T[], std::function<void(void*)>>;

class Stream {
 public:
  Stream();
  /// For short jobs: making a stream waits for every other thread's copies.
  static Stream of_calling_thread() { return Stream(cudaStreamPerThread); }

  cudaStream_t get() const { return stream_.get(); }
  void wait() const;

  template <class T>
  void copy(T* to, const T* from, Index count) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, get()), "copying");
  }

  template <class From, class T>
  void copy(MatrixView<T> to, MatrixView<From> from) const {
    if (from.empty()) return;
    // A pitch is limited to 2 GB, and many short rows are slow.
    if (from.rows() == 1 || (from.stride() == from.cols() && to.stride() == from.cols())) {
      return copy<T>(to.data(), from.data(), from.rows() * from.cols());
    }
    check(cudaMemcpy2DAsync(to.data(), to.stride() * sizeof(T), from.data(), from.stride() * sizeof(T),
                            from.cols() * sizeof(T), from.rows(), cudaMemcpyDefault, get()),
          "copying a matrix");
  }

  /// Must not outlive the stream, whose GPU must be the thread's.
  template <class T>
  Temporary<T> temporary(Index count) const {
    return {static_cast<T*>(take_from_pool(count * Index{sizeof(T)})),
            [stream = get()](void* memory) { cudaFreeAsync(memory, stream); }};
  }

  template <class T>
  Temporary<T> zeros(Index count) const {
    Temporary<T> array = temporary<T>(count);
    check(cudaMemsetAsync(array.get(), 0, count * sizeof(T), get()), "clearing memory");
    return array;
  }

  /// A device copy of the values, converted to T, that is complete on return.
  template <class T, class Values>
  Array<T> upload(const Values& values) const {
    const std::vector<T> converted(values.begin(), values.end());
    Array<T> array = device_array<T>(std::ssize(converted));
    copy(array.get(), converted.data(), std::ssize(converted));
    wait();
    return array;
  }

  /// Needs nvcc, or the tests' emulation.
  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), Index blocks, int threads,
              std::type_identity_t<Parameters>... arguments) const {
    if (blocks == 0) return;
    void* pointers[] = {&arguments...};
    check(cudaLaunchKernel(kernel, dim3(narrow(blocks)), dim3(threads), pointers, 0, get()), "launching a kernel");
  }

 private:
  explicit Stream(cudaStream_t borrowed) : stream_(borrowed, [](cudaStream_t) { return cudaSuccess; }) {}

  void* take_from_pool(Index bytes) const;

  std::unique_ptr<std::remove_pointer_t<cudaStream_t>, cudaError_t (*)(cudaStream_t)> stream_;
};

}  // namespace gaussid::cuda
