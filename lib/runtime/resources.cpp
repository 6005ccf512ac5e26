#include "runtime/resources.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

namespace warpline {
namespace {

template <typename T>
void tighten(std::optional<T>& limit, T value) {
  limit = std::min(limit.value_or(value), value);
}

/// Where there is no limit, a file is missing or says "max" or -1.
void read_group(const std::string& folder, CgroupLimits& limits) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    if (std::uint64_t bytes = 0; std::ifstream(folder + name) >> bytes) tighten(limits.memory_bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  const bool has_quota = std::ifstream(folder + "/cpu.max") >> quota >> period ||
                         (std::ifstream(folder + "/cpu.cfs_quota_us") >> quota &&
                          std::ifstream(folder + "/cpu.cfs_period_us") >> period);
  if (has_quota && quota > 0 && period > 0) tighten(limits.cpus, quota / period);
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& membership, const std::string& mount) {
  CgroupLimits limits;
  std::ifstream lines(membership);
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && controllers != "memory" && controllers != "cpu" &&
        controllers != "cpu,cpuacct")
      continue;
    std::string root = mount;
    if (!controllers.empty()) root.append("/").append(controllers);
    for (; group.size() > 1 && group.starts_with('/'); group.resize(group.rfind('/')))
      read_group(root + group, limits);
    read_group(root, limits);
  }
  return limits;
}

Resources available_resources() {
  cpu_set_t allowed;
  Resources resources;
  resources.threads = ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : static_cast<int>(std::thread::hardware_concurrency());
  resources.memory_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);

  const CgroupLimits limits = read_cgroup_limits();
  if (limits.cpus) resources.threads = std::min(resources.threads, static_cast<int>(std::ceil(*limits.cpus)));
  if (limits.memory_bytes) resources.memory_bytes = std::min(resources.memory_bytes, *limits.memory_bytes);
  if (rlimit space{}; ::getrlimit(RLIMIT_AS, &space) == 0)
    resources.memory_bytes = std::min<std::uint64_t>(resources.memory_bytes, space.rlim_cur);
  resources.threads = std::max(resources.threads, 1);
  return resources;
}

}  // namespace warpline
