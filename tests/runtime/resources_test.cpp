#include "runtime/resources.h"

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace warpline::test {

TEST_CASE("the tightest cgroup limit counts, an ancestor's too") {
  const ScratchFolder folder;
  SECTION("version 2") {
    folder.write("self", "0::/job/step\n");
    folder.write("fs/job/memory.max", "1000\n");
    folder.write("fs/job/cpu.max", "max 100000\n");
    folder.write("fs/job/step/memory.max", "max\n");
    folder.write("fs/job/step/cpu.max", "250000 100000\n");
  }
  SECTION("version 1") {
    folder.write("self", "4:memory:/job\n3:cpu,cpuacct:/job\n1:name=systemd:/\n");
    folder.write("fs/memory/memory.limit_in_bytes", "9223372036854771712\n");
    folder.write("fs/memory/job/memory.limit_in_bytes", "1000\n");
    folder.write("fs/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    folder.write("fs/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    folder.write("fs/cpu,cpuacct/job/cpu.cfs_quota_us", "250000\n");
    folder.write("fs/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  }
  const CgroupLimits limits = read_cgroup_limits(folder.path("self"), folder.path("fs"));
  CHECK(limits.memory_bytes == 1000U);
  CHECK(limits.cpus == 2.5);
}

}  // namespace warpline::test
