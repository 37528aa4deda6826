#include "files/draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <random>
#include <string>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

/// The only way, without privileges, to refer to a file that has no name.
constexpr const char* own_descriptors = "/proc/self/fd";

std::string random_hidden_name() {
  std::random_device random;
  return fmt::format(".sheaf-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

Draft::Draft(const std::filesystem::path& target)
    : target_(target), hidden_name_(target.parent_path() / random_hidden_name()) {
  const mode_t mode = std::filesystem::exists(target) ? 0600 : 0666;
  if (access(own_descriptors, F_OK) == 0) {
    file_ = Descriptor(open((target.parent_path() / ".").c_str(), O_WRONLY | O_CLOEXEC | O_TMPFILE, mode));
  }
  if (file_) return;
  named_.emplace(hidden_name_);
  file_ = Descriptor(open(hidden_name_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode));
  if (!file_)
    fail(ErrorCode::io_failed, "no file can be made in its folder: {}", std::generic_category().message(errno));
}

void Draft::replace_target() {
  copy_permissions();
  require_success(fsync(file_.get()) == 0);
  if (named_) {
    named_->keep();
  } else {
    // A link cannot replace a file, so the draft has a name for a moment.
    const std::string nameless = fmt::format("{}/{}", own_descriptors, file_.get());
    require_success(linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, hidden_name_.c_str(), AT_SYMLINK_FOLLOW) == 0);
  }
  std::error_code error;
  std::filesystem::rename(hidden_name_, target_, error);
  if (error) fail(ErrorCode::io_failed, "{}; the new file is '{}'", error.message(), hidden_name_.string());
}

void Draft::copy_permissions() const {
  struct stat old {};
  if (stat(target_.c_str(), &old) != 0) return;
  // Only root may keep another's ownership. If the group is lost too, its rights must not pass to the new one.
  const bool same_group =
      fchown(file_.get(), old.st_uid, old.st_gid) == 0 || fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  // Some file systems have no permissions, and the file is private until this succeeds.
  fchmod(file_.get(), old.st_mode & (same_group ? 0777 : 0707));
}

}  // namespace sheaf::detail
