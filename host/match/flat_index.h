#pragma once

#include <deque>

#include "gaussid/compute.h"
#include "host/match/best_matches.h"

namespace gaussid {

/// Throws Error unless all rows are finite, and small enough for their distances to be floats.
void require_searchable(ConstFloatRows rows);

/// Exact search by squared Euclidean distance, which is summed in double precision.
class FlatIndex {
 public:
  /// Refers to the caller's rows. A `screened` index also keeps them in 16 bits, which rules out most of them quickly.
  FlatIndex(ConstFloatRows rows, bool screened);

  /// Offers to each query's BestMatches all rows that could get in.
  void search(ConstFloatRows queries, std::deque<BestMatches>& best, const ComputeOptions& compute) const;

 private:
  struct Rounded {
    Matrix<std::int32_t> pairs;
    std::vector<float> steps, floors;
  };

  /// In panels of that many rows.
  Rounded rounded(ConstFloatRows rows, Index panel_rows) const;
  void search_screened(ConstFloatRows queries, std::deque<BestMatches>& best, const ComputeOptions& compute) const;

  ConstFloatRows rows_;
  std::vector<double> center_;
  Rounded panels_;
};

}  // namespace gaussid
