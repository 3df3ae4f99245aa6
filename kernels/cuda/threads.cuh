#pragma once

#include <cuda_runtime.h>

#include "gaussid/matrix.h"

namespace gaussid::cuda {

/// Per block, in kernels whose threads work alone.
inline constexpr int kThreads = 128;

inline Index blocks_for(Index threads) { return (threads + kThreads - 1) / kThreads; }

__device__ inline Index global_thread() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

/// The sum over each group of Width lanes that lie Apart from each other, in all of them. The whole warp must call it.
template <int Width, int Apart = 1, class T>
__device__ inline T sum_over_lanes(T value) {
  for (int step = Width / 2; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffffU, value, step * Apart);
  return value;
}

}  // namespace gaussid::cuda
