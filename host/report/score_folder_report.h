#pragma once

#include "gaussid/matchers.h"
#include "host/report/report.h"

namespace gaussid {

/// The counts are those of the first split.
std::string describe(const Matcher& scores, Format format);

}  // namespace gaussid
