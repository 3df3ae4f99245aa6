#pragma once

#include "gaussid/gray.h"

namespace gaussid {

/// Maps the range to 0..255. An empty one leaves the levels as they are.
void stretch(FloatRows levels, std::pair<float, float> range);

inline void stretch(FloatRows levels) { stretch(levels, level_range(levels)); }

/// Whether the range spans so few 8-bit levels that an image would look flat, as a raw thermal one does.
inline bool is_faint(std::pair<float, float> range) { return range.second - range.first < 16; }

}  // namespace gaussid
