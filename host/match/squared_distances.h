#pragma once

#include "gaussid/distances.h"

namespace gaussid {

/// Makes vectors ready for for_each_squared_row: unit length for `cosine`, and centered on the gallery's mean, since
/// |a|² + |b|² - 2 a·b loses the digits that the vectors have in common. Throws Error if they cannot be compared.
void prepare_vectors(FloatRows queries, FloatRows gallery, Distance distance);

/// Visits each query's squared Euclidean distances, computed by a matrix product per block of queries.
void for_each_squared_row(ConstFloatRows queries, ConstFloatRows gallery, const ComputeOptions& compute,
                          const Distances::Visitor& visit);

}  // namespace gaussid
