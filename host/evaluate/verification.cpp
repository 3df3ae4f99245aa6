#include "host/evaluate/verification.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "gaussid/error.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

constexpr Index kMostPairsKept = Index{1} << 21;
constexpr double kTolerance = 2e-4;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

double share(Index part, Index whole) { return static_cast<double>(part) / static_cast<double>(whole); }

/// Even steps on a logarithmic axis up to 0.1, and on a linear one from there.
std::vector<double> curve_fars() {
  std::vector<double> fars{0};
  for (int step = -120; step <= -20; ++step) fars.push_back(std::pow(10.0, step / 20.0));
  for (int step = 6; step <= 50; ++step) fars.push_back(step / 50.0);
  return fars;
}

struct Rates {
  Distribution genuine, impostors;
  Index attempts = genuine.size();  ///< Genuine ones, with those that no threshold accepts.

  OperatingPoint at(float threshold) const {
    return {threshold, share(impostors.count_up_to(threshold), impostors.size()),
            share(genuine.count_up_to(threshold), attempts)};
  }

  /// The largest distance below that one, or else a threshold that accepts nothing.
  OperatingPoint before(float distance) const {
    const std::optional<float> last = std::max(genuine.largest_below(distance), impostors.largest_below(distance));
    return last ? at(*last) : OperatingPoint{std::nextafter(distance, -kInfinity), 0, 0};
  }

  /// The least distance at which the FAR is above `far`.
  std::optional<float> first_past(double far) const {
    const auto allowed = static_cast<Index>(far * static_cast<double>(impostors.size()) * (1 + 1e-14));
    return allowed < impostors.size() ? std::optional(impostors.at(allowed)) : std::nullopt;
  }

  OperatingPoint at_far(double far) const {
    if (const std::optional<float> past = first_past(far)) return before(*past);
    const float last = impostors.at(impostors.size() - 1);
    return at(genuine.size() > 0 ? std::max(last, genuine.at(genuine.size() - 1)) : last);
  }

  double frr(const OperatingPoint& point) const {
    return share(attempts - std::llround(point.gar * static_cast<double>(attempts)), attempts);
  }

  /// The least distance at which the FAR is above the FRR.
  float crossing() const {
    float least = kInfinity;
    for (const Distribution* side : {&genuine, &impostors}) {
      Index low = 0, high = side->size();
      while (low < high) {
        const Index middle = low + (high - low) / 2;
        const OperatingPoint point = at(side->at(middle));
        if (point.far > frr(point)) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      if (low < side->size()) least = std::min(least, side->at(low));
    }
    return least;
  }

  Tradeoff tradeoff(const ScoreOptions& options) const {
    Tradeoff result{attempts, impostors.size()};
    for (const double far : curve_fars()) result.curve.push_back(at_far(far));
    for (const double far : options.fars) result.at_far.emplace_back(far, at_far(far));
    if (options.threshold) result.at_threshold = at(static_cast<float>(*options.threshold));
    if (options.threshold) result.at_threshold->threshold = *options.threshold;
    return result;
  }
};

/// Its range leaves out the far tails, and infinite distances.
Histogram histogram_of(const Rates& rates) {
  const int steps = rates.genuine.size() < 1000 ? 25 : 50;
  Histogram histogram{HUGE_VAL, -HUGE_VAL};
  for (const Distribution* side : {&rates.genuine, &rates.impostors}) {
    const Index first = side->count_up_to(-kInfinity), end = side->count_below(kInfinity), tail = (end - first) / 2000;
    if (first == end) continue;
    histogram.low = std::min<double>(histogram.low, side->at(first + tail));
    histogram.high = std::max<double>(histogram.high, side->at(end - 1 - tail));
  }
  if (histogram.low > histogram.high) return {};
  OperatingPoint last = rates.before(static_cast<float>(histogram.low));
  for (int step = 1; step <= steps; ++step) {
    const OperatingPoint next =
        rates.at(static_cast<float>(std::lerp(histogram.low, histogram.high, share(step, steps))));
    histogram.genuine.push_back(next.gar - last.gar);
    histogram.impostors.push_back(next.far - last.far);
    last = next;
  }
  return histogram;
}

Verification verification_of(const Rates& rates, const ScoreOptions& options) {
  // Of the two thresholds around the crossing, the one with less error, unless the rates are equal at the first.
  const float crossing = rates.crossing();
  const OperatingPoint below = rates.before(crossing), above = rates.at(crossing);
  const auto error = [&](const OperatingPoint& point) { return point.far + rates.frr(point); };
  const OperatingPoint& equal = below.far != rates.frr(below) && error(above) <= error(below) ? above : below;
  return {rates.tradeoff(options), error(equal) / 2, equal.threshold, histogram_of(rates)};
}

/// The tally's bins within which a result is decided, and that hold too many pairs to stand for them.
std::vector<float> crowded_bins(const Rates& rates, const ScoreOptions& options) {
  const auto crowded = [](const Distribution& side, float bin) {
    const Index count = side.count_up_to(bin) - side.count_below(bin);
    return count > 2 && share(count, side.size()) > kTolerance;
  };
  std::vector<float> bins;
  const float crossing = rates.crossing();
  if (crowded(rates.genuine, crossing) || crowded(rates.impostors, crossing)) bins.push_back(crossing);
  for (const double far : options.fars) {
    const std::optional<float> bin = rates.first_past(far);
    if (bin && crowded(rates.genuine, *bin) && std::count(bins.begin(), bins.end(), *bin) == 0) bins.push_back(*bin);
  }
  return bins;
}

}  // namespace

void validate(const ScoreOptions& options) {
  for (const double far : options.fars) {
    if (!(far >= 0 && far <= 1)) throw OptionError(fmt::format("a FAR is {}, but must be a fraction from 0 to 1", far));
  }
  if (options.threshold && !(std::abs(*options.threshold) < std::numeric_limits<float>::max())) {
    throw OptionError(fmt::format("the threshold is {}, but must be a finite distance", *options.threshold));
  }
}

PairCounter::PairCounter(Index pairs, const ScoreOptions& options)
    : options_(options), keeps_all_(pairs <= kMostPairsKept) {
  if (keeps_all_) impostors_.reserve(pairs);
}

void PairCounter::add(std::span<const float> genuine, std::span<const float> impostors) {
  std::unique_lock lock(mutex_);
  if (keeps_all_) {
    genuine_.insert(genuine_.end(), genuine.begin(), genuine.end());
    impostors_.insert(impostors_.end(), impostors.begin(), impostors.end());
    return;
  }
  std::list<Tallies> own;
  if (idle_.empty()) idle_.emplace_back();
  own.splice(own.begin(), idle_, idle_.begin());
  lock.unlock();
  if (crowded_bins_.empty()) {
    own.front().genuine.add(genuine);
    own.front().impostors.add(impostors);
  } else {
    own.front().genuine.add_exactly(genuine, crowded_bins_);
    own.front().impostors.add_exactly(impostors, crowded_bins_);
  }
  if (options_.threshold && crowded_bins_.empty()) {
    const float limit = std::nextafter(static_cast<float>(*options_.threshold), kInfinity);
    accepted_genuine_ += simd::kernels().count_below(genuine.data(), std::ssize(genuine), limit);
    accepted_impostors_ += simd::kernels().count_below(impostors.data(), std::ssize(impostors), limit);
  }
  lock.lock();
  idle_.splice(idle_.begin(), own);
}

bool PairCounter::finish() {
  Tallies all;
  for (Tallies& part : idle_) {
    all.genuine.absorb(part.genuine);
    all.impostors.absorb(part.impostors);
  }
  const Rates rates = keeps_all_ ? Rates{Distribution(genuine_), Distribution(impostors_)}
                                 : Rates{all.genuine.distribution(), all.impostors.distribution()};
  if (rates.genuine.size() == 0 || rates.impostors.size() == 0) return true;
  if (!keeps_all_ && crowded_bins_.empty()) {
    crowded_bins_ = crowded_bins(rates, options_);
    idle_.front() = std::move(all);
    if (!crowded_bins_.empty()) return false;
  }
  result_ = verification_of(rates, options_);
  if (!keeps_all_ && options_.threshold) {
    result_->at_threshold->far = share(accepted_impostors_, result_->impostors);
    result_->at_threshold->gar = share(accepted_genuine_, result_->genuine);
  }
  return true;
}

Tradeoff open_set_tradeoff(std::span<const float> found, Index enrolled, std::span<const float> nearest,
                           const ScoreOptions& options) {
  return Rates{Distribution(found), Distribution(nearest), enrolled}.tradeoff(options);
}

}  // namespace gaussid
