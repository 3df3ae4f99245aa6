#pragma once

#include "gaussid/distances.h"
#include "kernels/pair_sums.h"

namespace gaussid {

/// Throws Error for vectors that are not finite, or for chi-square, negative.
std::unique_ptr<Distances> summed_distances(Matrix<float> queries, ConstFloatRows gallery, const PairRule& rule);

}  // namespace gaussid
