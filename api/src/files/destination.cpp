#include "files/destination.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <string>

#include "files/draft.hpp"

namespace sheaf::detail {
namespace {

namespace fs = std::filesystem;

/// The links under /proc, where /dev/stdout leads, stand for open files and not for their names.
bool is_descriptor_link(const fs::path& link) {
  struct statfs system {};
  return statfs(fs::absolute(link).parent_path().c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/// Where the links end, even if no file is there yet. They must not form a loop.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path) && !is_descriptor_link(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// Opening one of this process's descriptors anew would give a position of its own, so that whatever is written to
/// the original next overwrites the file. A socket, or another user's pipe, cannot be opened anew at all.
Descriptor duplicate_for_writing(int descriptor) {
  Descriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  require_success(static_cast<bool>(copy));
  if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) throw std::system_error(EBADF, std::generic_category());
  return copy;
}

}  // namespace

Destination::Destination(const fs::path& path) {
  const fs::file_status old = fs::status(path);  // This throws for a loop of links.
  target_ = follow_links(path);
  const bool names_descriptor = fs::is_symlink(target_);
  if (names_descriptor && fs::equivalent(fs::absolute(target_).parent_path(), "/proc/self/fd")) {
    direct_ = duplicate_for_writing(std::stoi(target_.filename()));
  } else if (names_descriptor || !target_.has_filename() || (fs::exists(old) && !fs::is_regular_file(old))) {
    const int position = fs::is_regular_file(old) ? O_APPEND : 0;
    direct_ = Descriptor(open(target_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | position));
    require_success(static_cast<bool>(direct_));
  } else if (fs::exists(old)) {
    // A rename asks only the folder for permission, and so would replace a write-protected file.
    require_success(faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) == 0);
  }
}

Destination::Destination(int descriptor) : direct_(duplicate_for_writing(descriptor)) {}

void Destination::rehearse() const {
  if (direct_) return;
  const Draft trial(target_);
}

void Destination::save(const Writer& write) const {
  if (direct_) {
    write([&](std::span<const std::byte> bytes) { direct_.write(bytes); });
    // A network file system reports a failed write only when a descriptor is closed.
    require_success(close(fcntl(direct_.get(), F_DUPFD_CLOEXEC, 0)) == 0);
  } else {
    Draft draft(target_);
    write([&](std::span<const std::byte> bytes) { draft.file().write(bytes); });
    draft.replace_target();
  }
}

}  // namespace sheaf::detail
