#pragma once

// The tightest limits of this process's control group and those above it. /proc and /sys are looked for in `root`.

#include <filesystem>

#include "gaussid/matrix.h"

namespace gaussid {

/// The CPU quota, rounded up, which this oneTBB does not see. 0 if there is none.
int quota_in_cores(const std::filesystem::path& root = "/");

/// The machine's memory, or the limit if that is lower.
Index usable_memory_bytes(const std::filesystem::path& root = "/");

}  // namespace gaussid
