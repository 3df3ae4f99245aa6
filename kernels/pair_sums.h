#pragma once

// Distances that are not a matrix product, with a gallery image in each SIMD lane.

#include <vector>

#include "kernels/simd/kernels.h"

namespace gaussid {

/// A distance as a sum over groups of columns. A group counts with the sum of its terms, or with the root of that.
struct PairRule {
  simd::PairTerm term = simd::PairTerm::square;
  Index group_length = 0;  ///< 0 makes the whole row one group, and takes no root.
  /// For each group of the gallery's row, the query's groups of which the nearest counts. Default: the same group.
  std::vector<std::vector<int>> moves;
};

class PairSums {
 public:
  /// Keeps its own copy of the gallery.
  PairSums(ConstFloatRows gallery, const PairRule& rule);

  Index gallery() const { return gallery_; }

  /// Fills queries x gallery, on all threads.
  void compute(ConstFloatRows queries, FloatRows out) const;

 private:
  Index gallery_, length_, group_length_;
  simd::PairTerm term_;
  bool roots_;
  Matrix<float> panels_;  ///< A row for each kPairPanel gallery rows, which it interleaves.
  std::vector<int> move_ends_, moves_;
};

}  // namespace gaussid
