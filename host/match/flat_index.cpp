// A vector x, less the center, is kept as s (X + e): X has whole numbers, s = |x| / kLength, and each |e_i| <= 1/2, so
// that |e| <= r = √d / 2. As |X + e| = kLength, Cauchy and Schwarz give x·y <= s t (X·Y + 2 r kLength + r²), and with
// it a lower bound of |x - y|² = |x|² + |y|² - 2 x·y. Only rows whose bound is within a query's limit are measured.

#include "host/match/flat_index.h"

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

using simd::kPanelRows;
using simd::kScreenQueries;

// Each value fits in 16 bits, and below kMostColumns each sum of products, at most (kLength + r)², in 32.
constexpr double kLength = 32767;
constexpr Index kMostColumns = Index{1} << 28;

// The bound is evaluated in floats: a few roundings of 6e-8 of |x|² + |y|² each, or less than this where they
// underflow.
constexpr double kRoundingShare = 4e-6, kUnderflow = 1e-30;

constexpr Index kBlockBytes = 128 << 10;  // Of panels, which stay in the second-level cache while all queries pass.

double squared_distance(std::span<const float> a, std::span<const float> b) {
  return sum_of(std::ssize(a), [&](Index i) {
    const double difference = static_cast<double>(a[i]) - b[i];
    return difference * difference;
  });
}

Index rows_per_task(ConstFloatRows rows) { return pieces(1 << 16, std::max<Index>(rows.cols(), 1)); }

}  // namespace

void require_searchable(ConstFloatRows rows) {
  parallel_ranges(rows.rows(), rows_per_task(rows), [&](Range range) {
    for (Index i = range.first; i < range.end(); ++i) {
      if (!(squared_norm(rows.row(i)) < 1e37)) {
        throw Error("vector " + std::to_string(i) + " is not finite, or too large for single precision");
      }
    }
  });
}

FlatIndex::FlatIndex(ConstFloatRows rows, bool screened) : rows_(rows) {
  if (!screened || rows.empty() || rows.cols() > kMostColumns) return;
  // Any center is right; one amid the rows makes the bounds tight.
  const Index stride = pieces(rows.rows(), 1024);
  center_ = mean_row(ConstFloatRows(rows.data(), rows.rows() / stride, rows.cols(), rows.stride() * stride));
  panels_ = rounded(rows, kPanelRows);
}

FlatIndex::Rounded FlatIndex::rounded(ConstFloatRows rows, Index panel_rows) const {
  const Index panels = pieces(rows.rows(), panel_rows), pairs = pieces(rows.cols(), 2);
  Rounded result{Matrix<std::int32_t>(panels, pairs * panel_rows), std::vector<float>(panels * panel_rows),
                 std::vector<float>(panels * panel_rows)};
  parallel_ranges(rows.rows(), pieces(rows_per_task(rows), panel_rows) * panel_rows, [&](Range range) {
    std::vector<double> centered(2 * pairs);
    std::vector<std::int32_t> whole(2 * pairs);
    for (Index i = range.first; i < range.end(); ++i) {
      for (Index j = 0; j < rows.cols(); ++j) centered[j] = rows(i, j) - center_[j];
      const double squared = squared_norm(std::span(centered)), step = std::sqrt(squared) / kLength;
      const double factor = step > 0 ? 1 / step : 0;
      // Shifted to be positive, so that truncation rounds to the nearest.
      for (Index j = 0; j < 2 * pairs; ++j)
        whole[j] = static_cast<std::int32_t>(centered[j] * factor + 32768.5) - 32768;
      std::int32_t* out = &result.pairs(i / panel_rows, i % panel_rows);
      for (Index p = 0; p < pairs; ++p) out[p * panel_rows] = whole[2 * p + 1] * 65536 + (whole[2 * p] & 0xffff);
      // With √2 in each of the two steps, their product has the 2 of 2 x·y.
      result.steps[i] = static_cast<float>(std::sqrt(2.0) * step);
      result.floors[i] = static_cast<float>(squared * (1 - kRoundingShare) - kUnderflow);
    }
  });
  return result;
}

void FlatIndex::search(ConstFloatRows queries, std::deque<BestMatches>& best, const ComputeOptions& compute) const {
  if (!center_.empty()) return search_screened(queries, best, compute);
  parallel_ranges(rows_.rows(), rows_per_task(rows_), [&](Range range) {
    for (Index q = 0; q < queries.rows(); ++q) {
      for (Index row = range.first; row < range.end(); ++row) {
        const double distance = squared_distance(queries.row(q), rows_.row(row));
        best[q].offer(row, distance, [&] { return distance; });
      }
    }
  });
}

void FlatIndex::search_screened(ConstFloatRows queries, std::deque<BestMatches>& best,
                                const ComputeOptions& compute) const {
  const auto screen = simd::kernels(compute.instruction_set).screen;
  const Rounded asked = rounded(queries, 1);
  const Index pairs = asked.pairs.cols(), panels = panels_.pairs.rows();
  const double radius = std::sqrt(static_cast<double>(rows_.cols())) / 2;
  const auto slack = static_cast<float>(2 * radius * kLength + radius * radius);
  const Index block = std::clamp<Index>(kBlockBytes / (panels_.pairs.cols() * Index{sizeof(std::int32_t)}), 1, 64);
  const Index tiles = pieces(queries.rows(), kScreenQueries), tasks = std::min<Index>(pieces(panels, block), 256);
  parallel_for(tasks, [&](Index task) {
    std::vector<simd::ScreenJob::Candidate> candidates(block * kPanelRows *
                                                       std::min<Index>(kScreenQueries, queries.rows()));
    std::array<float, kScreenQueries> limits{};
    const Range own = even_piece(panels, tasks, task);
    for (Index panel = own.first; panel < own.end(); panel += block) {
      const Index first_row = panel * kPanelRows;
      for (Index tile = 0; tile < tiles; ++tile) {
        // Threads start at different queries, so that they seldom want the same lock.
        const Index first = (tile + task * 37) % tiles * kScreenQueries;
        const int count = static_cast<int>(std::min<Index>(kScreenQueries, queries.rows() - first));
        for (int q = 0; q < count; ++q) limits[q] = static_cast<float>(best[first + q].limit());
        const Index found =
            screen({&panels_.pairs(panel, 0), &panels_.steps[first_row], &panels_.floors[first_row],
                    std::min(block, own.end() - panel), pairs, &asked.pairs(first, 0), &asked.steps[first],
                    &asked.floors[first], limits.data(), count, slack, candidates.data()});
        for (const simd::ScreenJob::Candidate& candidate : std::span(candidates).first(found)) {
          const Index query = first + candidate.query, row = first_row + candidate.row;
          if (row >= rows_.rows()) continue;
          best[query].offer(row, candidate.bound, [&] { return squared_distance(queries.row(query), rows_.row(row)); });
        }
      }
    }
  });
}

}  // namespace gaussid
