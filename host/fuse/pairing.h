#pragma once

// Which probes of several matchers show the same moment.

#include "gaussid/dataset.h"

namespace gaussid {

struct Pairing {
  std::vector<std::vector<Index>> rows;      ///< For each matcher, its row of each pair, in the first's order.
  std::vector<std::vector<Index>> unpaired;  ///< For each matcher.
  Index by_sample = 0, by_name = 0, by_order = 0;
};

/// Within each identity: by the sample column if all matchers have one; else by file name without extension; else, if
/// no name is common to all and the counts agree, by natural order.
Pairing pair_probes(std::span<const std::span<const Sample>> probes);

}  // namespace gaussid
