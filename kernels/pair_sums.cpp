#include "kernels/pair_sums.h"

#include "host/core/parallel.h"

namespace gaussid {

using simd::kPairPanel;

PairSums::PairSums(ConstFloatRows gallery, const PairRule& rule)
    : gallery_(gallery.rows()),
      length_(gallery.cols()),
      group_length_(rule.group_length > 0 ? rule.group_length : length_),
      term_(rule.term),
      roots_(rule.group_length > 0),
      panels_(pieces(gallery_, kPairPanel), length_ * kPairPanel) {
  for (int group = 0; group * group_length_ < length_; ++group) {
    const std::vector<int> own = rule.moves.empty() ? std::vector{group} : rule.moves[group];
    moves_.insert(moves_.end(), own.begin(), own.end());
    move_ends_.push_back(static_cast<int>(moves_.size()));
  }
  parallel_ranges(gallery_, kPairPanel, [&](Range rows) {
    constexpr Index kRun = 256;  // Of columns, whose part of the panel stays in the first cache.
    float* const panel = panels_.row(rows.first / kPairPanel).data();
    for (Index first = 0; first < length_; first += kRun) {
      for (Index lane = 0; lane < rows.count; ++lane) {
        const std::span<const float> row = gallery.row(rows.first + lane);
        for (Index j = first; j < std::min(first + kRun, length_); ++j) panel[j * kPairPanel + lane] = row[j];
      }
    }
  });
}

void PairSums::compute(ConstFloatRows queries, FloatRows out) const {
  constexpr Index kQueriesPerTask = 32;
  const auto kernel = simd::kernels().pair_sums;
  const Index tasks = pieces(queries.rows(), kQueriesPerTask);
  parallel_for(tasks * panels_.rows(), [&](Index task) {
    const Index panel = task % panels_.rows(), first = task / panels_.rows() * kQueriesPerTask;
    const Index count = std::min(kQueriesPerTask, queries.rows() - first);
    float sums[kQueriesPerTask * kPairPanel];
    kernel({term_, roots_, std::ssize(move_ends_), group_length_, move_ends_.data(), moves_.data(),
            panels_.row(panel).data(), queries.row(first).data(), count, queries.stride(), sums});
    const Index lanes = std::min(kPairPanel, gallery_ - panel * kPairPanel);
    copy(FloatRows(sums, count, lanes, kPairPanel), out.block(first, panel * kPairPanel, count, lanes));
  });
}

}  // namespace gaussid
