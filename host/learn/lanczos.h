#pragma once

#include <functional>
#include <optional>

#include "kernels/algebra/algebra.h"

namespace gaussid {

/// The problem u B A = value u, for symmetric positive semidefinite A and B, given by what they do to rows.
template <class T>
struct EigenProblem {
  Index size = 0;
  std::function<void(MatrixView<T>)> apply_a;
  std::function<void(MatrixView<T>)> apply_b;  ///< Empty for the identity.
  Index block = 96;  ///< Wider blocks multiply faster, and narrower ones converge on fewer vectors.
};

template <class T>
struct EigenPairs {
  std::vector<double> values;  ///< Descending.
  Matrix<T> vectors;           ///< A row each, with u B uᵀ = 1.
};

/// The eigenpairs above `threshold`, at least one and at most `most`, by block Lanczos iteration.
template <class T>
EigenPairs<T> leading_eigenpairs(Algebra<T>& algebra, const EigenProblem<T>& problem, double threshold,
                                 std::optional<int> most);

/// How many of these ascending values the same rule keeps.
template <class T>
Index count_kept(const std::vector<T>& ascending, double threshold, std::optional<int> most) {
  const Index above = ascending.end() - std::upper_bound(ascending.begin(), ascending.end(), threshold);
  return std::clamp<Index>(above, 1, most.value_or(static_cast<int>(ascending.size())));
}

}  // namespace gaussid
