#include "host/core/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <mutex>

#include "gaussid/compute.h"
#include "gaussid/error.h"
#include "host/core/quotas.h"

namespace gaussid {
namespace {

constexpr auto kParallelism = tbb::global_control::max_allowed_parallelism;

/// That of the call for which this thread works.
thread_local Cancellation* current_cancellation = nullptr;

template <class Work>
void run_together(Index workers, const Work& work) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how the system's oneTBB orders its tasks.
  std::vector<std::jthread> others;
  for (Index worker = 1; worker < workers; ++worker) others.emplace_back(work);
  work();
#else
  tbb::this_task_arena::isolate([&] {
    tbb::task_group group;
    for (Index worker = 1; worker < workers; ++worker) group.run(work);
    group.run_and_wait(work);
  });
#endif
}

}  // namespace

int thread_count() {
  static const int kQuota = quota_in_cores();
  static const int kCores = std::min(tbb::info::default_concurrency(), kQuota > 0 ? kQuota : 1 << 20);
  // Nested loops would otherwise draw on a worker for each of the machine's cores.
  static const auto kWithinQuota =
      kCores == kQuota ? std::make_unique<tbb::global_control>(kParallelism, kCores) : nullptr;
  return std::min(kCores, static_cast<int>(tbb::global_control::active_value(kParallelism)));
}

ThreadLimit::ThreadLimit(int threads) {
  if (threads < 1) throw OptionError("threads must be at least 1");
  control_ = std::make_shared<tbb::global_control>(kParallelism, threads);
}

Cancellation::Cancellation(std::function<bool()> wanted)
    : wanted_(std::move(wanted)), outer_(std::exchange(current_cancellation, this)) {}

Cancellation::~Cancellation() { current_cancellation = outer_; }

void Cancellation::check() {
  if (!cancelled_ && std::this_thread::get_id() == owner_ && wanted_()) cancelled_ = true;
  if (cancelled_) throw Cancelled();
}

void parallel_for(Index count, const std::function<void(Index)>& body) {
  Cancellation* const cancellation = current_cancellation;
  const auto step = [&](Index i) {
    if (cancellation != nullptr) cancellation->check();
    body(i);
  };
  const Index workers = count > 1 ? std::min<Index>(count, thread_count()) : count;
  if (workers <= 1) {
    for (Index i = 0; i < count; ++i) step(i);
    return;
  }
  std::atomic<Index> next = 0;
  std::mutex mutex;
  Index failed_at = count;
  std::exception_ptr failure;
  const auto work = [&] {
    Cancellation* const earlier = std::exchange(current_cancellation, cancellation);
    for (Index i = next++; i < count; i = next++) {
      try {
        step(i);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (i < failed_at) failure = std::current_exception();
        failed_at = std::min(failed_at, i);
      }
    }
    current_cancellation = earlier;
  };
  run_together(workers, work);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gaussid
