// The cgroup quota, read from made-up trees of proc and sys.
#include <doctest/doctest.h>
#include <sched.h>
#include <sys/mount.h>

#include <filesystem>
#include <future>
#include <string>

#include "cpu_quota.hpp"
#include "sheaf/loader.hpp"
#include "support/files.hpp"

namespace sheaf::cpu {
namespace {

struct FakeRoot : test::TemporaryFolder {
  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    test::write_file(root / path, text + '\n');
  }
  [[nodiscard]] int quota() const { return cpu_quota(root).value_or(0); }
};

TEST_CASE_FIXTURE(FakeRoot, "under cgroup version 2 the tightest quota on the way down counts, rounded up") {
  CHECK(quota() == 0);
  write("proc/self/cgroup", "0::/jobs/one");
  write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000");
  CHECK(quota() == 0);
  write("sys/fs/cgroup/jobs/cpu.max", "250000 100000");
  CHECK(quota() == 3);
  write("sys/fs/cgroup/jobs/one/cpu.max", "5000 100000");
  CHECK(quota() == 1);
}

TEST_CASE_FIXTURE(FakeRoot, "under cgroup version 1 a container may see its own group as the mount") {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/docker/1234/job\n0::/");
  write("proc/self/mountinfo",
        "31 30 0:27 /other /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/1234 /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpuacct,cpu");
  const auto set_quota = [&](const std::string& group, const char* quota) {
    write("sys/fs/cgroup/" + group + "/cpu.cfs_period_us", "50000");
    write("sys/fs/cgroup/" + group + "/cpu.cfs_quota_us", quota);
  };
  set_quota("cpuset", "50000");
  set_quota("cpu,cpuacct", "-1");
  CHECK(quota() == 0);
  set_quota("cpu,cpuacct", "200000");
  CHECK(quota() == 4);
  set_quota("cpu,cpuacct/job", "100000");
  CHECK(quota() == 2);
}

TEST_CASE_FIXTURE(FakeRoot, "a hierarchy is found wherever it is mounted") {
  write("proc/self/cgroup", "1:name=systemd:/\n0::/job");
  write("proc/self/mountinfo", "cut short\n33 30 0:29 / /sys/fs/cgroup/unified rw - cgroup2 none rw");
  write("sys/fs/cgroup/unified/job/cpu.max", "300000 100000");
  CHECK(quota() == 3);
}

TEST_CASE_FIXTURE(FakeRoot, "the backend takes its default number of threads from the quota, but not a given one" *
                                doctest::test_suite("mounts")) {
  write("proc/self/cgroup", "0::/");
  write("proc/self/mountinfo", "30 24 0:26 / /proc/group rw - cgroup2 none rw");
  write("proc/group/cpu.max", "100000 100000");
  const auto threads = [](int wanted) {
    return load_backend("cpu", {.threads = wanted, .separate = true}).property("threads");
  };
  const bool has_two = threads(0) != "1";
  // The made-up /proc is seen by one thread alone, and goes with it.
  std::async(std::launch::async, [&] {
    if (!has_two || unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount((root / "proc").c_str(), "/proc", nullptr, MS_BIND, nullptr) != 0) {
      MESSAGE("skipped: it needs two processors, and the right to make a mount namespace");
      return;
    }
    CHECK(threads(0) == "1");
    CHECK(threads(2) == "2");
    CHECK(umount("/proc") == 0);
  }).get();
}

}  // namespace
}  // namespace sheaf::cpu
