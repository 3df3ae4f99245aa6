#pragma once

#include <fmt/core.h>

#include "gaussid/error.h"

namespace gaussid {

/// Throws OptionError for an option's value outside these bounds.
template <class T>
void require_range(const char* name, T value, T low, T high) {
  if (!(value >= low && value <= high)) {
    throw OptionError(fmt::format("{} is {}, but must be from {} to {}", name, value, low, high));
  }
}

}  // namespace gaussid
