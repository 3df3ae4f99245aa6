#pragma once

#include <memory>

#include "gaussid/features.h"

namespace gaussid {

using SharedRows = std::shared_ptr<const FeatureRows>;

/// Row i is row positions[i] of `rows`.
SharedRows selected_rows(SharedRows rows, std::vector<Index> positions);

/// The parts' rows, one part after another.
SharedRows stacked(std::vector<SharedRows> parts);

/// The parts' columns, side by side.
SharedRows side_by_side(std::vector<SharedRows> parts);

/// A copy in memory, with a row for each column.
SharedRows transposed(const FeatureRows& columns);

}  // namespace gaussid
