#pragma once

#include <cstdint>

#include "gaussid/matrix.h"

namespace gaussid {

/// One way to compute a descriptor.
class Describer {
 public:
  virtual ~Describer() = default;

  /// Fills a row for each image in `pixels`: RGB at the plan's size, one after another. Any thread may call it.
  virtual void describe(const std::uint8_t* pixels, FloatRows rows) const = 0;

  /// How many images a call should bring to keep this way busy.
  virtual Index batch_size() const = 0;
};

}  // namespace gaussid
