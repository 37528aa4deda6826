// Freed blocks, kept for reuse: a block that has been touched before costs no page faults.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <forward_list>
#include <mutex>
#include <optional>

#include "block.hpp"

namespace sheaf::cpu {

/// Thread-safe. Each size class has its own shelf and lock, under which nothing is allocated or freed.
class Pool {
 public:
  /// A block of at least `bytes`, and less than a quarter more, unless it is of the smallest class.
  [[nodiscard]] Block take(std::size_t bytes, bool zeroed);

  /// Has a block from `take` back. At the limit, other blocks make room for it.
  void keep(Block block) noexcept;

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::size_t limit() const noexcept { return limit_; }
  void set_limit(std::size_t bytes) noexcept;
  void trim() noexcept;

 private:
  /// The blocks of one size. The last in, which is the likeliest to be in the cache, is the first out.
  class alignas(64) Shelf {
   public:
    /// False if the block was freed instead.
    [[nodiscard]] bool push(Block block);
    std::optional<Block> pop();

   private:
    /// In a forked child it does not wait, and may fail: the holder may be a thread of the parent.
    std::unique_lock<std::mutex> lock_unless_lost();

    std::mutex mutex_;
    pid_t process_ = getpid();
    std::forward_list<Block> blocks_;
    std::atomic<bool> stocked_ = false;  // lets a search pass an empty shelf without its lock
  };

  /// Four sizes for each doubling, from 256 bytes to 1 TiB.
  static constexpr std::size_t class_count = 129;

  std::optional<Block> take_from(Shelf& shelf);
  bool reserve(std::size_t size);
  bool evict();
  void shrink_to_limit();

  std::array<Shelf, class_count> shelves_;
  std::atomic<std::size_t> bytes_ = 0;  // on the shelves, or reserved for a block on its way there
  std::atomic<std::size_t> limit_ = std::size_t{256} << 20U;
  std::atomic<std::size_t> next_victim_ = 0;
};

}  // namespace sheaf::cpu
