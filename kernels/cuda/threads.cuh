#pragma once

#include <cuda_runtime.h>

#include "gaussid/matrix.h"

namespace gaussid::cuda {

/// Per block, in kernels whose threads work alone.
inline constexpr int kThreads = 128;

inline Index blocks_for(Index threads) { return (threads + kThreads - 1) / kThreads; }

__device__ inline Index global_thread() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Threads that all call this, numbered by `thread`, start bringing the values into the cache.
template <class T>
__device__ inline void prefetch([[maybe_unused]] const T* values, [[maybe_unused]] int count,
                                [[maybe_unused]] int thread, [[maybe_unused]] int threads) {
#ifdef __CUDA_ARCH__
  constexpr int kLine = 128 / sizeof(T);
#pragma unroll 1
  for (int i = thread * kLine; i < count; i += threads * kLine)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(values + i));
#endif
}

/// The sum over each group of Width lanes that lie Apart from each other, in all of them. The whole warp must call it.
template <int Width, int Apart = 1, class T>
__device__ inline T sum_over_lanes(T value) {
  for (int step = Width / 2; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffffU, value, step * Apart);
  return value;
}

}  // namespace gaussid::cuda
