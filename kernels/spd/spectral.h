#pragma once

// Functions of batches of symmetric matrices. A batch has a row per matrix, which holds it in full.

#include <functional>
#include <optional>

#include "gaussid/compute.h"
#include "host/core/parallel.h"
#include "kernels/simd/kernels.h"

namespace gaussid::spd {

using simd::MatrixFunction;
using Doubles = MatrixView<const double>;

struct Spectral {
  MatrixFunction function = MatrixFunction::log;
  double exponent = 1;
  bool by_shifts = false;  ///< A faster logarithm, right to 5e-5; in float to 1e-5, up to kLargestSingleCondition.
  std::optional<InstructionSet> instruction_set = std::nullopt;
};

struct Extremes {
  double smallest = 0, largest = 0;
};

int side_of(Index area);

/// How many matrices of that size make a good task.
Index task_size(int n);

/// out = f(W X Wᵀ), on the calling thread, for batches without gaps. `whiteners` has no row, one, or one per matrix.
template <class T>
std::vector<Extremes> apply(const Spectral& spectral, MatrixView<const T> matrices, MatrixView<const T> whiteners,
                            MatrixView<T> out);

/// The same, into a new batch.
Matrix<double> applied(const Spectral& spectral, Doubles matrices, Doubles whiteners = {});

/// The mean of the batches that `rows_of` makes for consecutive ranges, in parallel but summed in a fixed order.
Matrix<double> mean_over_tasks(Index count, int n, const std::function<Matrix<double>(Range)>& rows_of);

/// P^-½ for the Karcher mean P. It starts from the log-Euclidean mean, whose logarithm is `mean_log`, and stops one
/// step after the gradient, mean_log_at(W) = the mean of log(W X Wᵀ), has a norm below `tolerance`.
Matrix<double> karcher_whitener(Doubles mean_log, const std::function<Matrix<double>(Doubles)>& mean_log_at,
                                double tolerance);

}  // namespace gaussid::spd
