#include "word2vec/files/scratch_file.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace word2vec {
namespace {

/// Where /tmp is itself in memory, /var/tmp is the place for large files.
std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  struct statfs system {};
  const bool in_memory = statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC;
  return in_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

ScratchFile::ScratchFile() : folder_(temporary_folder()) {
  std::string path = folder_ + "/sheaf-word2vec-XXXXXX";
  file_ = mkstemp(path.data());
  if (file_ < 0) fail(errno);
  unlink(path.c_str());
}

ScratchFile::~ScratchFile() { close(file_); }

std::int64_t ScratchFile::append(std::span<const std::byte> bytes) {
  const std::int64_t offset = size_.fetch_add(std::ssize(bytes));
  write(offset, bytes);
  return offset;
}

void ScratchFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(file_, bytes.data(), bytes.size(), offset);
    if (done < 0) fail(errno);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void ScratchFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(file_, bytes.data(), bytes.size(), offset);
    if (done <= 0) fail(done == 0 ? EIO : errno);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void ScratchFile::fail(int error) const {
  throw std::runtime_error(fmt::format("cannot keep a temporary file in {}: {}; set TMPDIR to another folder", folder_,
                                       std::generic_category().message(error)));
}

}  // namespace word2vec
