// CUDA's threads, barriers and shuffles on the host.

#include <cuda_runtime.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "gaussid/compute.h"

constinit thread_local dim3 threadIdx, blockIdx, blockDim;  // NOLINT(readability-identifier-naming)

namespace {

constexpr unsigned kWarpSize = 32;

/// Sleeps at once. std::barrier yields first, which on a busy machine gives a whole time slice away at every step.
template <std::memory_order Arriving, std::memory_order Opening, std::memory_order Leaving>
class BarrierOf {
 public:
  explicit BarrierOf(unsigned threads) : threads_(threads) {}

  void arrive_and_wait() {
    const unsigned phase = phase_.load(std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (arrivals_.fetch_add(1, Arriving) + 1 == (phase + 1) * threads_) {
      std::atomic_thread_fence(std::memory_order_seq_cst);
      phase_.store(phase + 1, Opening);
      syscall(SYS_futex, &phase_, FUTEX_WAKE_PRIVATE, threads_, nullptr);
    }
    while (phase_.load(Leaving) == phase) syscall(SYS_futex, &phase_, FUTEX_WAIT_PRIVATE, phase, nullptr);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

 private:
  unsigned threads_;
  std::atomic<unsigned> arrivals_ = 0, phase_ = 0;
};

using Barrier = BarrierOf<std::memory_order_acq_rel, std::memory_order_release, std::memory_order_acquire>;
/// ThreadSanitizer does not model the fences, so to it a shuffle orders no other memory, as on a GPU.
using ShuffleBarrier = BarrierOf<std::memory_order_relaxed, std::memory_order_relaxed, std::memory_order_relaxed>;

struct Warp {
  Barrier barrier{kWarpSize};
  ShuffleBarrier shuffled{kWarpSize};
  std::atomic<std::uint64_t> offered[2][kWarpSize];
};

struct Block {
  explicit Block(unsigned threads) : barrier(threads), finished(threads), warps(threads / kWarpSize) {}

  Barrier barrier, finished;
  std::deque<Warp> warps;
};

#ifdef __SANITIZE_THREAD__
// oneTBB's own synchronization is invisible to ThreadSanitizer, so only CUDA's threads run side by side.
const gaussid::ThreadLimit kOneHostThread(1);
#endif

Block* running = nullptr;
thread_local std::uint64_t exchanges = 0;

Warp& own_warp() { return running->warps[threadIdx.x / kWarpSize]; }

}  // namespace

void __syncthreads() { running->barrier.arrive_and_wait(); }  // NOLINT(bugprone-reserved-identifier)
void __syncwarp() { own_warp().barrier.arrive_and_wait(); }   // NOLINT(bugprone-reserved-identifier)

std::uint64_t emulation::exchange(std::uint64_t bits, unsigned lane_mask) {
  Warp& warp = own_warp();
  const unsigned lane = threadIdx.x % kWarpSize;
  auto& offered = warp.offered[exchanges % 2];
  offered[lane].store(bits, std::memory_order_relaxed);
  ++exchanges;
  warp.shuffled.arrive_and_wait();
  return offered[lane ^ lane_mask].load(std::memory_order_relaxed);
}

void emulation::run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
  if (faults().skip_kernels) return;
  static std::mutex one_at_a_time;  // Shared memory is static.
  const std::lock_guard lock(one_at_a_time);
  Block block(threads);
  running = &block;
  std::vector<std::jthread> team;
  for (unsigned thread = 0; thread < threads; ++thread) {
    team.emplace_back([&, thread] {
      threadIdx.x = thread;
      blockDim.x = threads;
      for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        kernel();
        block.finished.arrive_and_wait();
      }
    });
  }
  team.clear();
  running = nullptr;
}
