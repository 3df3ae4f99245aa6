#include "host/fuse/score_rules.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <mutex>

#include "gaussid/error.h"
#include "host/core/parallel.h"

namespace gaussid {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

class ComputedRows final : public FeatureRows {
 public:
  using Compute = std::function<void(Index row, std::span<float> out)>;

  ComputedRows(Index rows, Index cols, Compute compute) : rows_(rows), cols_(cols), compute_(std::move(compute)) {}

  Index rows() const override { return rows_; }
  Index cols() const override { return cols_; }
  void read(std::span<const Index> rows, FloatRows out) const override {
    for (Index i = 0; i < out.rows(); ++i) compute_(rows[i], out.row(i));
  }

 private:
  Index rows_, cols_;
  Compute compute_;
};

std::vector<float> row_of(const FeatureRows& matrix, Index row) {
  std::vector<float> values(matrix.cols());
  matrix.read({&row, 1}, {values.data(), 1, matrix.cols()});
  return values;
}

/// An identity's ranks, as far as the rules need them.
struct Ranks {
  double best = HUGE_VAL, worst = 0, sum = 0;
};

void add_ranks(std::span<const float> distances, std::span<Ranks> ranks) {
  std::vector<std::pair<float, int>> order(distances.size());
  for (int j = 0; j < std::ssize(order); ++j) order[j] = {distances[j], j};
  std::sort(order.begin(), order.end());
  double rank = 1;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (place > 0 && order[place].first > order[place - 1].first) rank = static_cast<double>(place + 1);
    Ranks& own = ranks[order[place].second];
    own = {std::min(own.best, rank), std::max(own.worst, rank), own.sum + rank};
  }
}

double fused_rank(const Ranks& ranks, RankRule rule, double above_any_sum) {
  if (rule == RankRule::borda) return ranks.sum;
  if (rule == RankRule::modified_borda) return ranks.sum - ranks.worst;
  return rule == RankRule::highest_rank ? ranks.best : ranks.best + ranks.sum / above_any_sum;
}

/// Of the finite distances.
struct Span {
  double low = HUGE_VAL, high = -HUGE_VAL;

  double scaled(float distance) const {
    if (std::isinf(distance)) return distance > 0 ? 1 : 0;
    return high > low ? (distance - low) / (high - low) : 0;
  }
};

Span span_of(const FeatureRows& matrix) {
  Span all;
  std::mutex mutex;
  parallel_for(matrix.rows(), [&](Index row) {
    Span own;
    for (const double distance : row_of(matrix, row)) {
      if (std::isfinite(distance)) own = {std::min(own.low, distance), std::max(own.high, distance)};
    }
    const std::lock_guard lock(mutex);
    all = {std::min(all.low, own.low), std::max(all.high, own.high)};
  });
  return all;
}

}  // namespace

std::shared_ptr<const FeatureRows> least_per_identity(std::shared_ptr<const FeatureRows> distances, IdentityView view) {
  const Index rows = std::ssize(view.rows), cols = view.identities;
  auto compute = [distances = std::move(distances), view = std::move(view)](Index probe, std::span<float> out) {
    const Index query = view.rows[probe];
    const std::vector<float> row = row_of(*distances, query);
    const Label own = view.query_labels[query];
    std::fill(out.begin(), out.end(), kInfinity);
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (std::isnan(row[j])) throw Error(fmt::format("row {} of the distances holds a NaN", query));
      const Label& other = view.gallery_labels[j];
      if (view.columns[j] < 0 || (other.identity == own.identity && other.camera == own.camera)) continue;
      out[view.columns[j]] = std::min(out[view.columns[j]], row[j]);
    }
  };
  return std::make_shared<ComputedRows>(rows, cols, std::move(compute));
}

std::shared_ptr<const FeatureRows> fused_ranks(MatcherRows matchers, RankRule rule) {
  const Index rows = matchers.front()->rows(), cols = matchers.front()->cols();
  double above_any_sum = 100;
  while (above_any_sum <= static_cast<double>(cols * std::ssize(matchers))) above_any_sum *= 10;
  auto compute = [matchers = std::move(matchers), rule, above_any_sum](Index probe, std::span<float> out) {
    std::vector<Ranks> ranks(out.size());
    for (const auto& matcher : matchers) add_ranks(row_of(*matcher, probe), ranks);
    for (std::size_t j = 0; j < out.size(); ++j) out[j] = static_cast<float>(fused_rank(ranks[j], rule, above_any_sum));
  };
  return std::make_shared<ComputedRows>(rows, cols, std::move(compute));
}

std::shared_ptr<const FeatureRows> weighted_sum(MatcherRows matchers, std::vector<double> weights) {
  const Index rows = matchers.front()->rows(), cols = matchers.front()->cols();
  std::vector<Span> spans;
  for (const auto& matcher : matchers) spans.push_back(span_of(*matcher));
  auto compute = [matchers = std::move(matchers), weights = std::move(weights), spans](Index probe,
                                                                                       std::span<float> out) {
    std::vector<double> sums(out.size());
    for (std::size_t m = 0; m < matchers.size(); ++m) {
      const std::vector<float> row = row_of(*matchers[m], probe);
      for (std::size_t j = 0; j < row.size(); ++j) sums[j] += weights[m] * spans[m].scaled(row[j]);
    }
    std::copy(sums.begin(), sums.end(), out.begin());
  };
  return std::make_shared<ComputedRows>(rows, cols, std::move(compute));
}

}  // namespace gaussid
