#pragma once

#include "gaussid/distances.h"

namespace gaussid {

/// Throws Error if their rows differ in length.
void require_same_length(ConstFloatRows queries, ConstFloatRows gallery);

/// How many queries' distances are held at a time.
inline Index queries_per_block(Index gallery) {
  constexpr Index kBlockValues = Index{1} << 27;
  return std::clamp<Index>(kBlockValues / std::max<Index>(gallery, 1), 16, 768);
}

/// Makes vectors ready for for_each_squared_row: unit length for `cosine`, and centered on the gallery's mean, since
/// |a|² + |b|² - 2 a·b loses the digits that the vectors have in common. Throws Error if they cannot be compared.
void prepare_vectors(FloatRows queries, FloatRows gallery, Distance distance);

/// Visits each query's squared Euclidean distances, computed by a matrix product per block of queries.
void for_each_squared_row(ConstFloatRows queries, ConstFloatRows gallery, const ComputeOptions& compute,
                          const Distances::Visitor& visit);

}  // namespace gaussid
