#pragma once

#include <memory>

#include "gaussid/features.h"

namespace gaussid {

using SharedRows = std::shared_ptr<const FeatureRows>;

/// The parts' rows, one part after another.
SharedRows stacked(std::vector<SharedRows> parts);

/// The parts' columns, side by side.
SharedRows side_by_side(std::vector<SharedRows> parts);

}  // namespace gaussid
