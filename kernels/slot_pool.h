#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "gaussid/error.h"

namespace gaussid {

/// Working memory, such as a stream with its buffers, that is made as threads ask for it, up to a limit.
template <class Slot>
class SlotPool {
 public:
  using Lease = std::unique_ptr<Slot, std::function<void(Slot*)>>;

  SlotPool(int limit, std::function<std::unique_ptr<Slot>(int)> make) : limit_(limit), make_(std::move(make)) {
    // The first slot's failure is the caller's to hear of; after that, the pool makes do with what it has.
    idle_.push_back(make_(made_++));
  }

  /// Null if every slot is in use and `wait` is false.
  Lease take(bool wait) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && made_ < limit_) {
      const int index = made_++;
      lock.unlock();
      try {
        return lease(make_(index));
      } catch (const Error&) {
        lock.lock();
        limit_ = 0;
      }
    }
    if (wait) returned_.wait(lock, [&] { return !idle_.empty(); });
    if (idle_.empty()) return nullptr;
    Lease slot = lease(std::move(idle_.front()));
    idle_.erase(idle_.begin());
    return slot;
  }

 private:
  Lease lease(std::unique_ptr<Slot> slot) {
    return Lease(slot.release(), [this](Slot* used) {
      const std::lock_guard lock(mutex_);
      idle_.emplace_back(used);
      returned_.notify_one();
    });
  }

  int limit_, made_ = 0;
  std::function<std::unique_ptr<Slot>(int)> make_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Slot>> idle_;
};

}  // namespace gaussid
