#pragma once

// Error rates from the distances of genuine and impostor pairs.

#include <atomic>
#include <list>
#include <mutex>

#include "gaussid/evaluate.h"
#include "host/evaluate/distribution.h"

namespace gaussid {

/// Takes the pairs a query at a time, from several threads. Few pairs are kept; many are tallied.
class PairCounter {
 public:
  PairCounter(Index pairs, const ScoreOptions& options);

  /// NaNs are passed over.
  void add(std::span<const float> genuine, std::span<const float> impostors);

  /// Call it after adding all pairs. If it returns false, add them all once more and call it again.
  bool finish();

  const std::optional<Verification>& result() const { return result_; }

 private:
  struct Tallies {
    Tally genuine, impostors;
  };

  const ScoreOptions& options_;
  bool keeps_all_;
  std::mutex mutex_;
  std::vector<float> genuine_, impostors_;
  std::list<Tallies> idle_;  ///< As many as have been in use at once.
  std::vector<float> crowded_bins_;
  std::atomic<Index> accepted_genuine_ = 0, accepted_impostors_ = 0;
  std::optional<Verification> result_;
};

/// `found` has the distance of each of the `enrolled` probes that has a true match at rank 1, and `nearest` the least
/// distance of each impostor probe.
Tradeoff open_set_tradeoff(std::span<const float> found, Index enrolled, std::span<const float> nearest,
                           const ScoreOptions& options);

}  // namespace gaussid
