#include "host/core/cpu_quota.h"

#include <climits>
#include <fstream>
#include <optional>
#include <sstream>

#include "host/core/parallel.h"

namespace gaussid {
namespace {

namespace fs = std::filesystem;

constexpr Index kUnlimited = INT_MAX;

bool lists_cpu(const std::string& controllers) { return (',' + controllers + ',').find(",cpu,") != std::string::npos; }

/// The lines are number:controllers:group, and version 2 names no controllers.
std::optional<fs::path> own_group(const fs::path& root, bool version_2) {
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (version_2 ? controllers.empty() : lists_cpu(controllers)) return group;
  }
  return std::nullopt;
}

/// No quota is "max" in version 2, and -1 in version 1.
Index cores_of(const fs::path& group, bool version_2) {
  Index quota = 0, period = 0;
  if (version_2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? pieces(quota, period) : kUnlimited;
}

}  // namespace

int quota_in_cores(const fs::path& root) {
  Index cores = kUnlimited;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string unused, top, mount_point, type, options;
    std::istringstream(line) >> unused >> unused >> unused >> top >> mount_point;
    std::istringstream(line.substr(dash)) >> unused >> type >> unused >> options;
    const bool version_2 = type == "cgroup2";
    const std::optional<fs::path> group = version_2 || lists_cpu(options) ? own_group(root, version_2) : std::nullopt;
    if (!group) continue;
    // A container's mount shows only the groups from `top` down.
    fs::path folder = root / fs::path(mount_point).relative_path();
    cores = std::min(cores, cores_of(folder, version_2));
    for (const fs::path& name : group->lexically_relative(top)) {
      if (name == "..") break;
      cores = std::min(cores, cores_of(folder /= name, version_2));
    }
  }
  return cores == kUnlimited ? 0 : static_cast<int>(cores);
}

}  // namespace gaussid
