#pragma once

#include <vector>

#include "gaussid/compute.h"
#include "kernels/algebra/algebra.h"

namespace gaussid {

/// The GPUs that a job should use; none means the CPU. `auto` takes GPUs only for a job that repays starting them.
/// Throws Error if the options demand a GPU that is not there.
std::vector<int> choose_gpus(const ComputeOptions& options, bool worth_starting);

/// Call it in a handler for a GPU's failure: rethrows if the options demand the GPU, else says that the CPU takes over.
void fall_back_to_cpu(const ComputeOptions& options, const std::exception& failure);

/// The algebra for a job of that many floating-point operations on that many bytes. For one thread at a time.
template <class T>
std::unique_ptr<Algebra<T>> make_algebra(const ComputeOptions& options, double operations, double bytes);

}  // namespace gaussid
