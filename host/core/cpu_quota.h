#pragma once

#include <filesystem>

namespace gaussid {

/// The tightest CPU quota of this process's control group and those above it, rounded up, which this oneTBB does not
/// see. 0 if there is none. /proc and /sys are looked for in `root`.
int quota_in_cores(const std::filesystem::path& root = "/");

}  // namespace gaussid
