#include "host/core/quotas.h"

#include <unistd.h>

#include <climits>
#include <fstream>
#include <optional>
#include <sstream>

#include "host/core/parallel.h"

namespace gaussid {
namespace {

namespace fs = std::filesystem;

constexpr Index kUnlimited = INT_MAX;

bool lists(const std::string& controllers, const std::string& controller) {
  return (',' + controllers + ',').find(',' + controller + ',') != std::string::npos;
}

/// The lines are number:controllers:group, and version 2 names no controllers.
std::optional<fs::path> own_group(const fs::path& root, const std::string& controller, bool version_2) {
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (version_2 ? controllers.empty() : lists(controllers, controller)) return group;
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

Index bytes_of(const fs::path& group, bool version_2) {
  Index bytes = 0;
  std::ifstream(group / (version_2 ? "memory.max" : "memory.limit_in_bytes")) >> bytes;
  return bytes > 0 ? bytes : std::numeric_limits<Index>::max();
}

/// Lowers `limit` to the least limit_of(group, version_2).
Index tightest(const fs::path& root, const std::string& controller, Index (*limit_of)(const fs::path&, bool),
               Index limit) {
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string unused, top, mount_point, type, options;
    std::istringstream(line) >> unused >> unused >> unused >> top >> mount_point;
    std::istringstream(line.substr(dash)) >> unused >> type >> unused >> options;
    const bool version_2 = type == "cgroup2";
    const auto group = version_2 || lists(options, controller) ? own_group(root, controller, version_2) : std::nullopt;
    if (!group) continue;
    // A container's mount shows only the groups from `top` down.
    fs::path folder = root / fs::path(mount_point).relative_path();
    limit = std::min(limit, limit_of(folder, version_2));
    for (const fs::path& name : group->lexically_relative(top)) {
      if (name == "..") break;
      limit = std::min(limit, limit_of(folder /= name, version_2));
    }
  }
  return limit;
}

}  // namespace

int quota_in_cores(const fs::path& root) {
  const Index cores = tightest(root, "cpu", cores_of, kUnlimited);
  return cores == kUnlimited ? 0 : static_cast<int>(cores);
}

Index usable_memory_bytes(const fs::path& root) {
  return tightest(root, "memory", bytes_of, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace gaussid
