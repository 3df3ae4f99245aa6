#pragma once

#include "gaussid/distances.h"
#include "gaussid/features.h"

namespace gaussid {

/// Distances that are at hand, a row for each query. Throws Error for a NaN as it reads.
std::unique_ptr<Distances> row_distances(std::shared_ptr<const FeatureRows> rows);

}  // namespace gaussid
