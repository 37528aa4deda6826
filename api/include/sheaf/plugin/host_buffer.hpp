// A buffer in the host's memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "sheaf/plugin/data_buffer.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin {

/// For a backend whose runs have finished when `run` returns, and whose buffers are all of this class.
class HostBuffer final : public DataBuffer {
 public:
  /// Owns new memory. Throws std::bad_alloc.
  explicit HostBuffer(const Allocation& request) : owned_(allocate(request)), data_(owned_.get()) {}

  /// Borrows the memory at `address`.
  explicit HostBuffer(std::uint64_t address) noexcept : data_(host_pointer<std::byte>(address)) {}

  [[nodiscard]] std::uint64_t address() const noexcept override { return reinterpret_cast<std::uint64_t>(data_); }

  // The host's bytes may be these very ones, if they were adopted or mapped.
  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    std::memmove(to.data(), data_ + offset, to.size());
  }
  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    std::memmove(data_ + offset, from.data(), from.size());
  }
  void copy(std::uint64_t offset, const DataBuffer& from, std::uint64_t from_offset, std::uint64_t bytes) override {
    std::memmove(data_ + offset, host_pointer<const std::byte>(from.address()) + from_offset, bytes);
  }

 private:
  struct Free {
    void operator()(std::byte* memory) const noexcept { std::free(memory); }
  };

  static std::byte* allocate(const Allocation& request) {
    static_assert(alignof(std::max_align_t) >= 16);
    const std::size_t bytes = std::max<std::size_t>(request.bytes, 16);  // a smaller block may be less aligned
    void* memory = request.zeroed ? std::calloc(bytes, 1) : std::malloc(bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<std::byte*>(memory);
  }

  std::unique_ptr<std::byte, Free> owned_;
  std::byte* data_;
};

}  // namespace sheaf::plugin
