#include "block.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "sheaf/plugin/error.hpp"

// Null unless the program runs under AddressSanitizer, whether or not this plugin was compiled with it.
// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, std::size_t size);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
// NOLINTEND(*-reserved-identifier, readability-identifier-naming)

namespace sheaf::cpu {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// From this size, clearing gives the pages back, so that zeros take no memory until they are written.
constexpr std::size_t lazy_clear_size = std::size_t{32} << 20U;

[[noreturn]] void out_of_memory(std::size_t size) {
  throw plugin::Error(ErrorCode::out_of_memory, fmt::format("there is no room for {} bytes", size));
}

/// What takes `value` to the next multiple of `alignment`.
std::size_t padding(std::uintptr_t value, std::size_t alignment) { return (alignment - value % alignment) % alignment; }

std::byte* aligned(void* memory, std::size_t alignment) {
  return static_cast<std::byte*>(memory) + padding(reinterpret_cast<std::uintptr_t>(memory), alignment);
}

}  // namespace

void Block::Release::operator()(void* memory) const {
  if (mapped_bytes == 0) return std::free(memory);
  munmap(memory, mapped_bytes);
}

Block::Block(void* memory, Release release, void* data, std::size_t size)
    : memory_(memory, release), data_(static_cast<std::byte*>(data)), size_(size) {}

Block::~Block() {
  if (memory_) set_usable(size_);
}

Block Block::from_heap(std::size_t size, bool zeroed) {
  if (zeroed && size >= huge_page) {
    void* memory = std::calloc(size + cache_line, 1);  // has no aligned form, but leaves new pages untouched
    if (memory == nullptr) out_of_memory(size);
    return {memory, {.mapped_bytes = 0}, aligned(memory, cache_line), size};
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, cache_line, std::max<std::size_t>(size, 1)) != 0) out_of_memory(size);
  if (zeroed) std::memset(memory, 0, size);
  return {memory, {.mapped_bytes = 0}, memory, size};
}

Block Block::from_system(std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t alignment = size >= huge_page ? huge_page : page;
  const std::size_t length = std::max(size + padding(size, page), page);
  const std::size_t slack = alignment - page;
  void* memory = mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) out_of_memory(size);

  std::byte* data = aligned(memory, alignment);
  const auto before = static_cast<std::size_t>(data - static_cast<std::byte*>(memory));
  if (before != 0) munmap(memory, before);
  if (before != slack) munmap(data + length, slack - before);
  if (size >= huge_page) madvise(data, length, MADV_HUGEPAGE);
  return {data, {.mapped_bytes = length}, data, size};
}

void Block::clear(std::size_t bytes) {
  const bool lazy = bytes >= lazy_clear_size && memory_.get_deleter().mapped_bytes != 0;
  // The advice fails on locked pages.
  if (!lazy || madvise(data_, bytes, MADV_DONTNEED) != 0) std::memset(data_, 0, bytes);
}

void Block::set_usable(std::size_t bytes) {
  if (__asan_poison_memory_region == nullptr) return;
  if (bytes < usable_) __asan_poison_memory_region(data_ + bytes, usable_ - bytes);
  if (bytes > usable_) __asan_unpoison_memory_region(data_ + usable_, bytes - usable_);
  usable_ = bytes;
}

}  // namespace sheaf::cpu
