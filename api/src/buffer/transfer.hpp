// Filling and copying stretches: on the backend where it can, and otherwise in chunks through the host.
#pragma once

#include <cstddef>

#include "buffer/stretch.hpp"

namespace sheaf::detail {

/// `value` is one element of the stretch's type.
void fill(const Stretch& to, const std::byte* value);

/// The stretches have one length, and types that convert. They may be on two backends, and an overlap is read first.
void transfer(const Stretch& from, const Stretch& to, ConvertOptions options);

/// A copy of a stretch, in a new buffer on its backend.
class Snapshot {
 public:
  explicit Snapshot(const Stretch& from);

  [[nodiscard]] const Stretch& stretch() const { return stretch_; }

 private:
  DataBuffer buffer_;
  Stretch stretch_;
};

}  // namespace sheaf::detail
