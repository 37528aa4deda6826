#include "support/descriptor.hpp"

#include <poll.h>

namespace sheaf::detail {

void Descriptor::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else {
      pollfd room{.fd = number_, .events = POLLOUT, .revents = 0};
      require_success(errno == EAGAIN && TEMP_FAILURE_RETRY(poll(&room, 1, -1)) >= 0);
    }
  }
}

}  // namespace sheaf::detail
