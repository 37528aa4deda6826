// Passing long arrays through a little host memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include "sheaf/plugin/data_type.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {

/// Few enough elements to stay in the cache, and enough to hide the cost of a call to a device.
inline constexpr std::int64_t chunk_length = std::int64_t{1} << 16U;

/// Host memory that is aligned for any element type, and not initialised.
class Staging {
 public:
  explicit Staging(std::size_t bytes) : bytes_(new (std::nothrow) std::byte[bytes]), size_(bytes) {
    if (!bytes_) fail(ErrorCode::out_of_memory, "the host has no room for {} bytes; use a smaller view", bytes);
  }
  Staging(DataType type, std::int64_t length) : Staging(size_of(type) * static_cast<std::size_t>(length)) {}

  /// Room for any chunk of an array of this length.
  static Staging for_chunks(DataType type, std::int64_t length) { return {type, std::min(length, chunk_length)}; }

  [[nodiscard]] std::byte* data() const { return bytes_.get(); }
  [[nodiscard]] std::span<std::byte> bytes() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_;
};

struct Chunking {
  std::int64_t longest = chunk_length;
  bool last_first = false;
};

/// Calls `visit(first, count)` for consecutive parts of an array of this length.
template <class Visit>
void for_each_chunk(std::int64_t length, Visit visit, Chunking chunking = {}) {
  for (std::int64_t done = 0; done < length; done += chunking.longest) {
    const std::int64_t count = std::min(chunking.longest, length - done);
    visit(chunking.last_first ? length - done - count : done, count);
  }
}

/// The address of an element of a host array.
inline std::byte* element_at(void* array, DataType type, std::int64_t index) {
  return static_cast<std::byte*>(array) + size_of(type) * static_cast<std::size_t>(index);
}

inline const std::byte* element_at(const void* array, DataType type, std::int64_t index) {
  return static_cast<const std::byte*>(array) + size_of(type) * static_cast<std::size_t>(index);
}

}  // namespace sheaf::detail
