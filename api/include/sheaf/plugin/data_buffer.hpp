// A plugin's side of a buffer: bytes. Types, views and bounds are the host's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/interface.hpp"

namespace sheaf::plugin {

/// What Backend::allocate is asked for.
struct Allocation {
  std::uint64_t bytes = 0;
  int mode = SHEAF_ALLOCATE_POOLED;  ///< A backend with one allocator ignores it.
  bool zeroed = false;
};

/// One allocation, freed by the destructor on any thread. Offsets count bytes, and the host has checked them. Reads,
/// writes and copies take effect after all work submitted before them; the host makes one such call at a time.
class DataBuffer : public Interface {
 public:
  /// Where the first byte is, for as long as the buffer lives.
  [[nodiscard]] virtual std::uint64_t address() const noexcept = 0;

  /// Blocks until `to` holds the bytes.
  virtual void read(std::uint64_t offset, std::span<std::byte> to) const = 0;

  /// Is done with `from` when it returns.
  virtual void write(std::uint64_t offset, std::span<const std::byte> from) = 0;

  /// `from` is a buffer of the same backend. If the ranges overlap, the result is that of reading first.
  virtual void copy(std::uint64_t offset, const DataBuffer& from, std::uint64_t from_offset, std::uint64_t bytes) {
    std::vector<std::byte> staged(bytes);
    from.read(from_offset, staged);
    write(offset, staged);
  }

  /// Called just before the destructor, if the memory must not be kept for reuse. That is so for a device's exported
  /// memory, which work that another library has queued may still use.
  virtual void bypass_pool() noexcept {}
};

}  // namespace sheaf::plugin
