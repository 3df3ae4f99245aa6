#include "host/core/quotas.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <map>

namespace gaussid::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnified = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";
constexpr const char* kHybrid =
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "33 25 0:28 / /sys/fs/cgroup/unified rw shared:10 - cgroup2 cgroup2 rw\n"
    "37 25 0:32 / /sys/fs/cgroup/cpuset rw shared:15 - cgroup cgroup rw,cpuset\n"
    "38 25 0:33 / /sys/fs/cgroup/cpu,cpuacct rw shared:16 - cgroup cgroup rw,cpu,cpuacct\n";

/// On a system with those mounts and groups, and those files below /sys/fs/cgroup.
Index quota_with(const char* mounts, const char* groups, const std::map<std::string, std::string>& files,
                 const std::function<Index(const fs::path&)>& quota_in = quota_in_cores) {
  const fs::path root = testing::TempDir() + "gaussid-quota-" + std::to_string(getpid());
  const auto write = [&](const std::string& name, const std::string& text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  write("proc/self/mountinfo", mounts);
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text + '\n');
  const Index quota = quota_in(root);
  fs::remove_all(root);
  return quota;
}

TEST(CpuQuota, OfAContainerIsRoundedUp) {
  EXPECT_EQ(quota_with(kUnified, "0::/\n", {{"cpu.max", "400000 100000"}}), 4);
  EXPECT_EQ(quota_with(kUnified, "0::/\n", {{"cpu.max", "125000 50000"}}), 3);
  EXPECT_EQ(quota_with(kUnified, "0::/\n", {{"cpu.max", "1000 100000"}}), 1);
}

TEST(CpuQuota, IsZeroWhereThereIsNone) {
  EXPECT_EQ(quota_with("", "", {}), 0);
  EXPECT_EQ(quota_with(kUnified, "0::/a\n", {{"a/cpu.max", "max 100000"}, {"b/cpu.max", "100000 100000"}}), 0);
  EXPECT_EQ(quota_with(kHybrid, "4:cpu,cpuacct:/\n0::/\n",
                       {{"cpu,cpuacct/cpu.cfs_quota_us", "-1"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
            0);
}

TEST(CpuQuota, IsTheTightestOfTheOwnGroupAndThoseAbove) {
  const auto quota = [](const char* slice, const char* unit) {
    return quota_with(kUnified, "0::/a.slice/job:7.scope/task\n",
                      {{"a.slice/cpu.max", slice}, {"a.slice/job:7.scope/cpu.max", unit}});
  };
  EXPECT_EQ(quota("max 100000", "300000 100000"), 3);
  EXPECT_EQ(quota("200000 100000", "max 100000"), 2);
  EXPECT_EQ(quota("200000 100000", "800000 100000"), 2);
  EXPECT_EQ(quota("800000 100000", "500000 100000"), 5);
}

TEST(CpuQuota, OfVersion1FollowsTheCpuController) {
  EXPECT_EQ(quota_with(kHybrid, "5:cpuset:/other\n4:cpu,cpuacct:/slurm/job_7/step_0\n0::/\n",
                       {{"cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us", "600000"},
                        {"cpu,cpuacct/slurm/job_7/cpu.cfs_period_us", "100000"},
                        {"cpu,cpuacct/other/cpu.cfs_quota_us", "100000"},
                        {"cpu,cpuacct/other/cpu.cfs_period_us", "100000"}}),
            6);
}

TEST(CpuQuota, IsFoundWhereOnlyTheContainersGroupIsMounted) {
  const char* mounts = "610 604 0:33 /docker/3f2a /sys/fs/cgroup/cpu ro master:16 - cgroup cgroup rw,cpuacct,cpu\n";
  const std::map<std::string, std::string> files{{"cpu/cpu.cfs_quota_us", "300000"},
                                                 {"cpu/cpu.cfs_period_us", "100000"},
                                                 {"cpu/inner/cpu.cfs_quota_us", "200000"},
                                                 {"cpu/inner/cpu.cfs_period_us", "100000"}};
  EXPECT_EQ(quota_with(mounts, "3:cpuacct,cpu:/docker/3f2a\n", files), 3);
  EXPECT_EQ(quota_with(mounts, "3:cpuacct,cpu:/docker/3f2a/inner\n", files), 2);
  EXPECT_EQ(quota_with(mounts, "3:cpuacct,cpu:/\n", files), 3);
}

TEST(UsableMemory, IsTheTightestLimitOrTheMachines) {
  const Index machine = quota_with("", "", {}, usable_memory_bytes);
  EXPECT_GT(machine, 1 << 28);
  EXPECT_EQ(
      quota_with(kUnified, "0::/a/b\n", {{"a/memory.max", "1048576"}, {"a/b/memory.max", "max"}}, usable_memory_bytes),
      1 << 20);
  const char* mounts = "39 25 0:34 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n";
  const auto with_limit = [&](const char* limit) {
    return quota_with(mounts, "4:cpu:/\n6:memory:/job\n", {{"memory/job/memory.limit_in_bytes", limit}},
                      usable_memory_bytes);
  };
  EXPECT_EQ(with_limit("2097152"), 2 << 20);
  EXPECT_EQ(with_limit("9223372036854771712"), machine);
}

}  // namespace
}  // namespace gaussid::test
