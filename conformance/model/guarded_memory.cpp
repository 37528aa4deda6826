#include "guarded_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace sheaf::check {

GuardedMemory::GuardedMemory(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes + page - 1) / page * page;
  void* start = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  mapping_ = {static_cast<std::byte*>(start), usable + 2 * page};
  usable_ = mapping_.subspan(page, usable);
  if (mprotect(usable_.data(), usable, PROT_READ | PROT_WRITE) != 0) {
    const int cause = errno;
    munmap(mapping_.data(), mapping_.size());
    throw std::system_error(cause, std::generic_category(), "mprotect");
  }
  madvise(usable_.data(), usable, MADV_NOHUGEPAGE);  // Only a hint, so that one element does not take megabytes.
}

GuardedMemory::~GuardedMemory() { munmap(mapping_.data(), mapping_.size()); }

}  // namespace sheaf::check
