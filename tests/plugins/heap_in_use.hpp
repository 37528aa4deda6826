// For the tests that bound memory.
#pragma once

#include <malloc.h>

#include <cstddef>
#include <cstdint>

// Null unless a sanitizer has replaced the heap.
// NOLINTNEXTLINE(*-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace sheaf::test {

/// The bytes that the process has taken from the heap, and not given back.
inline std::int64_t heap_in_use() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace sheaf::test
