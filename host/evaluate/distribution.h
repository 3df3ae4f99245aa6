#pragma once

// How many distances lie at or below each value, in memory that does not grow with their number.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid {

class Distribution {
 public:
  Distribution() = default;
  /// Of these values, in any order, without the NaNs.
  explicit Distribution(std::span<const float> values);
  /// Of values with how often each occurs, in any order.
  explicit Distribution(std::vector<std::pair<float, Index>> counts);

  Index size() const { return running_.empty() ? std::ssize(values_) : running_.back(); }
  Index count_up_to(float value) const;
  Index count_below(float value) const;

  /// The value that has `rank` others before it.
  float at(Index rank) const;

  std::optional<float> largest_below(float value) const;

 private:
  Index count_before(std::vector<float>::const_iterator place) const;

  std::vector<float> values_;   ///< In rising order.
  std::vector<Index> running_;  ///< The count up to each value. Empty if each counts once.
};

/// Counts values rounded up to 17 significant bits, which needs no range in advance and no order of arrival.
/// For one thread at a time.
class Tally {
 public:
  /// Passes over NaNs.
  void add(std::span<const float> values);

  /// Counts those of the values that round up to one of `bins` as they are, in place of what add() counted there.
  void add_exactly(std::span<const float> values, std::span<const float> bins);

  /// Moves the other's counts here.
  void absorb(Tally& other);

  Distribution distribution() const;

 private:
  static constexpr std::uint32_t kPageBins = 1 << 16;
  /// Counts go up in single bytes, so that those in use stay in the cache.
  struct Page {
    std::array<std::uint8_t, kPageBins> low;
    std::array<std::uint32_t, kPageBins> wraps;

    Index count(std::uint32_t bin) const { return Index{wraps[bin]} * 256 + low[bin]; }
  };

  std::array<std::unique_ptr<Page>, 512> pages_;  ///< For each sign and exponent that occurs.
  std::map<float, Index> exact_;
};

}  // namespace gaussid
