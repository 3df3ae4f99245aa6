#pragma once

#include "gaussid/compute.h"

namespace gaussid::cli {

/// Notices go to standard error, and on a terminal so does a line of progress with the rate and the time left.
Monitor terminal_monitor();

/// A line on standard error, in place of any progress.
void say(const std::string& message);

}  // namespace gaussid::cli
