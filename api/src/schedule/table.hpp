// The scheduler's arrays with an element for each item or operand.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace sheaf::detail {

/// With small pages, a third of the time for a million items goes on page faults, and more on misses of the TLB.
template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class U>
  explicit HugePageAllocator(const HugePageAllocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    constexpr std::size_t page = 4096;
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    T* memory = std::allocator<T>().allocate(count);
    if (const std::size_t bytes = count * sizeof(T); bytes >= huge_page) {
      const auto address = reinterpret_cast<std::uintptr_t>(memory);
      madvise(reinterpret_cast<void*>(address / page * page), bytes + address % page, MADV_HUGEPAGE);
    }
    return memory;
  }
  void deallocate(T* memory, std::size_t count) noexcept { std::allocator<T>().deallocate(memory, count); }

  bool operator==(const HugePageAllocator&) const = default;
};

template <class T>
using Table = std::vector<T, HugePageAllocator<T>>;

}  // namespace sheaf::detail
