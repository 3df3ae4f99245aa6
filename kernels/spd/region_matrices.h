#pragma once

#include <memory>

#include "gaussid/compute.h"

namespace gaussid::spd {

/// The matrices of one strip in many images, recovered from their flattened logarithms. A whitener W is one row.
class RegionMatrices {
 public:
  virtual ~RegionMatrices() = default;

  /// The mean of log(W X Wᵀ), as one row.
  virtual Matrix<double> mean_log_at(MatrixView<const double> whitener) = 0;

  /// Each log(W X Wᵀ), flattened.
  virtual void logs_at(MatrixView<const double> whitener, FloatRows flattened) = 0;
};

/// On a GPU if the options and the job's size call for one, and it passes a check.
std::unique_ptr<RegionMatrices> make_region_matrices(int size, ConstFloatRows flattened, const ComputeOptions& compute);

/// A batch of the full matrices.
Matrix<double> unflattened(int size, MatrixView<const double> flattened);

/// Settles `auto` for a job of that many images, whose batches alone would not repay starting a GPU. The result names
/// a GPU only if it is to be used.
ComputeOptions with_device_for(Index images, ComputeOptions compute);

}  // namespace gaussid::spd
