// A growing array for the records of batches and plans, which can number millions.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace sheaf::plugin {

/// Unlike std::vector it grows without copying and asks for huge pages, since first touching the memory of a record
/// otherwise costs more than running a small item. Growing throws std::bad_alloc, and then changes nothing.
template <class T>
class FlatArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  FlatArray() = default;
  FlatArray(const FlatArray& other) { std::copy_n(other.data_, other.size_, extend(other.size_)); }
  FlatArray(FlatArray&& other) noexcept { swap(other); }
  FlatArray& operator=(FlatArray other) noexcept {
    swap(other);
    return *this;
  }
  ~FlatArray() { std::free(data_); }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] const T* data() const noexcept { return data_; }
  T& operator[](std::size_t index) noexcept { return data_[index]; }
  const T& operator[](std::size_t index) const noexcept { return data_[index]; }

  /// Adds `count` elements with no values yet, and returns the first.
  T* extend(std::size_t count) {
    make_room(count);
    return data_ + std::exchange(size_, size_ + count);
  }

  /// Makes sure that adding `count` elements does not allocate.
  void make_room(std::size_t count) {
    if (count > capacity_ - size_) reallocate(std::max(size_ + count, 2 * capacity_));
  }

  void truncate(std::size_t size) noexcept { size_ = size; }

 private:
  [[gnu::noinline]] void reallocate(std::size_t capacity) {
    constexpr std::size_t page = 4096;
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    std::size_t bytes = std::max<std::size_t>(capacity * sizeof(T), 512);
    // Only aligned memory gets huge pages, and one of those costs less than a quarter of the small ones in it.
    const bool starts_large = data_ == nullptr && bytes >= huge_page / 4;
    // The system keeps a mapping aligned as it grows only if its length, with malloc's header, is whole huge pages.
    const std::size_t header = starts_large ? 0 : 64;
    if (starts_large || bytes >= huge_page) bytes = (bytes + header + huge_page - 1) / huge_page * huge_page - header;
    void* memory = starts_large ? std::aligned_alloc(huge_page, bytes) : std::realloc(data_, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    data_ = static_cast<T*>(memory);
    capacity_ = bytes / sizeof(T);
    if (bytes + header < huge_page) return;
    const std::size_t into_page = reinterpret_cast<std::uintptr_t>(memory) % page;
    madvise(static_cast<char*>(memory) - into_page, bytes + into_page, MADV_HUGEPAGE);
  }

  void swap(FlatArray& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace sheaf::plugin
