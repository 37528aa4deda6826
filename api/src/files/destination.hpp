// The place that a file is saved to.
#pragma once

#include <filesystem>

#include "support/descriptor.hpp"
#include "support/sink.hpp"

namespace sheaf::detail {

/// A file is replaced in one step, by a complete Draft. Symbolic links are followed. Devices, pipes and descriptors,
/// such as /dev/stdout, cannot be replaced, and are written directly. Failures throw Error or std::system_error.
class Destination {
 public:
  explicit Destination(const std::filesystem::path& path);

  /// One of this process's descriptors, which stays open.
  explicit Destination(int descriptor);

  /// Throws if `save` could not begin.
  void rehearse() const;

  void save(const Writer& write) const;

 private:
  std::filesystem::path target_;
  Descriptor direct_;
};

}  // namespace sheaf::detail
