#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid {

/// The nearest rows so far for one query, and at most one of each group. Any thread may offer rows; the result does not
/// depend on their order, since ties go to the lower row.
class BestMatches {
 public:
  using Entry = std::pair<double, Index>;  ///< A distance and a row.

  /// Without groups, each row is its own.
  BestMatches(Index count, std::span<const int> groups) : count_(count), groups_(groups) {}

  /// No row that is farther can get in.
  double limit() const { return limit_.load(std::memory_order_relaxed); }

  /// Calls distance() only if a row that is no nearer than `bound` could get in.
  template <class Distance>
  void offer(Index row, double bound, const Distance& distance) {
    if (bound > limit()) return;
    const std::lock_guard lock(mutex_);
    const auto rival = groups_.empty() ? of_group_.end() : of_group_.find(groups_[row]);
    if (rival != of_group_.end() && bound > rival->second.first) return;
    const Entry entry{distance(), row};
    if (rival != of_group_.end()) {
      if (rival->second < entry) return;
      best_.erase(rival->second);
    }
    best_.insert(entry);
    if (!groups_.empty()) of_group_[groups_[row]] = entry;
    if (std::ssize(best_) > count_) {
      if (!groups_.empty()) of_group_.erase(groups_[best_.rbegin()->second]);
      best_.erase(std::prev(best_.end()));
    }
    if (std::ssize(best_) == count_) limit_.store(best_.rbegin()->first, std::memory_order_relaxed);
  }

  /// Nearest first.
  const std::set<Entry>& entries() const { return best_; }

 private:
  Index count_;
  std::span<const int> groups_;
  std::atomic<double> limit_ = std::numeric_limits<double>::infinity();
  std::mutex mutex_;
  std::set<Entry> best_;
  std::unordered_map<int, Entry> of_group_;
};

}  // namespace gaussid
