#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace warpline {

/// The tightest limits of a process's control group and its ancestors.
struct CgroupLimits {
  std::optional<double> cpus;
  std::optional<std::uint64_t> memory_bytes;
};

/// Reads cgroups of version 1 or 2; the paths are parameters for tests.
CgroupLimits read_cgroup_limits(const std::string& membership = "/proc/self/cgroup",
                                const std::string& mount = "/sys/fs/cgroup");

/// What this process may use, under its affinity, cgroups and address-space limit.
struct Resources {
  int threads = 1;
  std::uint64_t memory_bytes = 0;
};

Resources available_resources();

}  // namespace warpline
