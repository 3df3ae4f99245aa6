#include "host/evaluate/distribution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

namespace gaussid {
namespace {

constexpr std::uint32_t kSign = 1U << 31U, kDroppedBits = 7;

/// A whole number in the order of the floats, with one zero.
std::uint32_t key_of(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return bits < kSign ? bits + kSign : -bits;
}

float value_of(std::uint32_t key) { return std::bit_cast<float>(key >= kSign ? key - kSign : -key); }

std::uint32_t bin_of(float value) { return (key_of(value) + (1U << kDroppedBits) - 1) >> kDroppedBits; }

/// Ten times as fast as std::sort, which would take longer than all the rest of an evaluation.
void radix_sort(std::vector<float>& values) {
  constexpr std::uint32_t kDigitBits = 11, kDigits = 1U << kDigitBits;
  std::vector<float> moved(values.size());
  for (std::uint32_t shift = 0; shift < 32; shift += kDigitBits) {
    const auto digit = [shift](float value) { return (key_of(value) >> shift) % kDigits; };
    std::vector<std::size_t> places(kDigits);
    for (const float value : values) ++places[digit(value)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const float value : values) moved[places[digit(value)]++] = value;
    values.swap(moved);
  }
}

}  // namespace

Distribution::Distribution(std::span<const float> values) : values_(values.begin(), values.end()) {
  std::erase_if(values_, [](float value) { return std::isnan(value); });
  radix_sort(values_);
}

Distribution::Distribution(std::vector<std::pair<float, Index>> counts) {
  if (!std::is_sorted(counts.begin(), counts.end())) std::stable_sort(counts.begin(), counts.end());
  Index total = 0;
  for (const auto& [value, count] : counts) {
    values_.push_back(value);
    running_.push_back(total += count);
  }
}

Index Distribution::count_before(std::vector<float>::const_iterator place) const {
  const Index entries = place - values_.begin();
  return running_.empty() || entries == 0 ? entries : running_[entries - 1];
}

Index Distribution::count_up_to(float value) const {
  return count_before(std::upper_bound(values_.begin(), values_.end(), value));
}

Index Distribution::count_below(float value) const {
  return count_before(std::lower_bound(values_.begin(), values_.end(), value));
}

float Distribution::at(Index rank) const {
  return values_[running_.empty() ? rank : std::upper_bound(running_.begin(), running_.end(), rank) - running_.begin()];
}

std::optional<float> Distribution::largest_below(float value) const {
  const auto place = std::lower_bound(values_.begin(), values_.end(), value);
  return place == values_.begin() ? std::nullopt : std::optional(place[-1]);
}

void Tally::add(std::span<const float> values) {
  // In two loops, so that the first vectorizes.
  constexpr std::size_t kPiece = 512;
  std::uint32_t bins[kPiece];
  for (std::size_t first = 0; first < values.size(); first += kPiece) {
    const std::size_t count = std::min(kPiece, values.size() - first);
    for (std::size_t i = 0; i < count; ++i) bins[i] = bin_of(values[first + i]);
    for (const std::uint32_t bin : std::span(bins, count)) {
      std::unique_ptr<Page>& page = pages_[bin / kPageBins];
      if (!page) [[unlikely]]
        page = std::make_unique<Page>();
      Page& counts = *page;
      if (++counts.low[bin % kPageBins] == 0) [[unlikely]]
        ++counts.wraps[bin % kPageBins];
    }
  }
}

void Tally::add_exactly(std::span<const float> values, std::span<const float> bins) {
  // Few pieces hold such a value, and the test for one vectorizes.
  constexpr std::size_t kPiece = 128;
  for (const float bin : bins) {
    const std::uint32_t wanted = bin_of(bin);
    for (std::size_t first = 0; first < values.size(); first += kPiece) {
      const std::span<const float> piece = values.subspan(first, std::min(kPiece, values.size() - first));
      int found = 0;
      for (const float value : piece) found += static_cast<int>(bin_of(value) == wanted);
      for (std::size_t i = 0; found > 0; ++i) {
        if (bin_of(piece[i]) != wanted) continue;
        ++exact_[piece[i]];
        --found;
      }
    }
  }
}

void Tally::absorb(Tally& other) {
  for (std::uint32_t p = 0; p < pages_.size(); ++p) {
    if (!pages_[p]) pages_[p] = std::move(other.pages_[p]);
    if (!other.pages_[p]) continue;
    for (std::uint32_t i = 0; i < kPageBins; ++i) {
      const Index count = pages_[p]->count(i) + other.pages_[p]->count(i);
      pages_[p]->low[i] = static_cast<std::uint8_t>(count % 256);
      pages_[p]->wraps[i] = static_cast<std::uint32_t>(count / 256);
    }
  }
  for (const auto& [value, count] : other.exact_) exact_[value] += count;
  other = {};
}

Distribution Tally::distribution() const {
  std::vector<std::pair<float, Index>> counts;
  std::set<std::uint32_t> replaced;
  for (const auto& [value, count] : exact_) {
    counts.emplace_back(value, count);
    replaced.insert(bin_of(value));
  }
  const auto take = [&](std::uint32_t bin, Index count) {
    const float value = value_of(bin << kDroppedBits);
    if (!std::isnan(value) && !replaced.contains(bin)) counts.emplace_back(value, count);
  };
  for (std::uint32_t p = 0; p < pages_.size(); ++p) {
    for (std::uint32_t i = 0; pages_[p] && i < kPageBins; ++i) {
      if (const Index count = pages_[p]->count(i); count > 0) take(p * kPageBins + i, count);
    }
  }
  return Distribution(std::move(counts));
}

}  // namespace gaussid
