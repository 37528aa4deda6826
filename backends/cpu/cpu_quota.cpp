#include "cpu_quota.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

namespace sheaf::cpu {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<int>::max();

struct CgroupMount {
  bool version_2;
  fs::path group;  ///< The one at its top. A container often sees only its own.
  fs::path folder;
};

bool lists_cpu(const std::string& controllers) { return (',' + controllers + ',').find(",cpu,") != std::string::npos; }

/// Those that can hold a quota.
std::vector<CgroupMount> cgroup_mounts(const fs::path& root) {
  std::vector<CgroupMount> mounts;
  std::ifstream table(root / "proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    std::string skipped;
    std::string group;
    std::string folder;
    std::string type;
    std::string options;
    fields >> skipped >> skipped >> skipped >> group >> folder;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> options;
    if (type == "cgroup2" || (type == "cgroup" && lists_cpu(options))) {
      mounts.push_back({type == "cgroup2", group, root / fs::path(folder).relative_path()});
    }
  }
  return mounts;
}

/// In processors. "max", -1 and a missing file all mean no quota.
double quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream version_2(group / "cpu.max"); version_2) {
    version_2 >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : unlimited;
}

/// The tightest quota from the mount down to the group.
double quota_along(const CgroupMount& mount, const fs::path& group) {
  fs::path folder = mount.folder;
  double quota = quota_of(folder);
  for (const fs::path& name : group.lexically_relative(mount.group)) {
    if (name == "..") break;  // the group is outside the mount
    quota = std::min(quota, quota_of(folder /= name));
  }
  return quota;
}

}  // namespace

std::optional<int> cpu_quota(const fs::path& root) {
  const std::vector<CgroupMount> mounts = cgroup_mounts(root);
  double quota = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group)) {
    for (const CgroupMount& mount : mounts) {
      // Version 2 names no controllers.
      if (mount.version_2 ? controllers.empty() : lists_cpu(controllers)) {
        quota = std::min(quota, quota_along(mount, group));
      }
    }
  }
  return quota < unlimited ? std::optional(static_cast<int>(std::ceil(quota))) : std::nullopt;
}

}  // namespace sheaf::cpu
