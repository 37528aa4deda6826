#include "pool.hpp"

#include <bit>
#include <new>
#include <utility>

namespace sheaf::cpu {
namespace {

/// From this size a block has pages of its own, so that trimming it shrinks the process whatever malloc would do.
constexpr std::size_t own_pages_size = std::size_t{256} << 10U;

/// 256, 320, 384, 448, 512, 640 and so on.
constexpr std::size_t size_of_class(std::size_t index) { return (4 + index % 4) << (6 + index / 4); }

/// The smallest class that holds `bytes`.
constexpr std::size_t class_of(std::size_t bytes) {
  if (bytes <= size_of_class(0)) return 0;
  const std::size_t shift = std::bit_width(bytes - 1) - 3;
  const std::size_t top_three_bits = (bytes - 1) >> shift;
  return 4 * (shift - 6) + top_three_bits - 3;
}

Block new_block(std::size_t size, bool zeroed) {
  return size >= own_pages_size ? Block::from_system(size) : Block::from_heap(size, zeroed);
}

}  // namespace

std::unique_lock<std::mutex> Pool::Shelf::lock_unless_lost() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock && getpid() == process_) lock.lock();
  return lock;
}

bool Pool::Shelf::push(Block block) {
  std::forward_list<Block> node;
  node.push_front(std::move(block));
  const std::unique_lock lock = lock_unless_lost();
  if (!lock) return false;
  blocks_.splice_after(blocks_.before_begin(), node);
  stocked_.store(true, std::memory_order_relaxed);
  return true;
}

std::optional<Block> Pool::Shelf::pop() {
  if (!stocked_.load(std::memory_order_relaxed)) return std::nullopt;
  std::forward_list<Block> node;
  const std::unique_lock lock = lock_unless_lost();
  if (!lock || blocks_.empty()) return std::nullopt;
  node.splice_after(node.before_begin(), blocks_, blocks_.before_begin());
  stocked_.store(!blocks_.empty(), std::memory_order_relaxed);
  return std::move(node.front());
}

Block Pool::take(std::size_t bytes, bool zeroed) {
  const std::size_t index = class_of(bytes);
  // What can never be kept is not rounded up.
  if (index >= class_count || size_of_class(index) > limit_) return new_block(bytes, zeroed);

  std::optional<Block> used = take_from(shelves_[index]);
  Block block = used ? std::move(*used) : new_block(size_of_class(index), zeroed);
  block.set_usable(bytes);
  if (used && zeroed) block.clear(bytes);
  return block;
}

void Pool::keep(Block block) noexcept {
  const std::size_t size = block.size();
  const std::size_t index = class_of(size);
  if (index >= class_count || size != size_of_class(index) || !reserve(size)) return;
  block.set_usable(0);
  try {
    if (!shelves_[index].push(std::move(block))) bytes_ -= size;
  } catch (const std::bad_alloc&) {
    bytes_ -= size;
  }
  shrink_to_limit();  // in case it has fallen meanwhile
}

void Pool::set_limit(std::size_t bytes) noexcept {
  limit_ = bytes;
  shrink_to_limit();
}

void Pool::trim() noexcept {
  for (Shelf& shelf : shelves_) {
    while (take_from(shelf)) {
    }
  }
}

std::optional<Block> Pool::take_from(Shelf& shelf) {
  std::optional<Block> block = shelf.pop();
  if (block) bytes_ -= block->size();
  return block;
}

/// Adds `size` to the count without ever passing the limit.
bool Pool::reserve(std::size_t size) {
  for (;;) {
    const std::size_t most = limit_;
    if (size > most) return false;
    std::size_t held = bytes_;
    if (held > most - size) {
      if (!evict()) return false;
    } else if (bytes_.compare_exchange_weak(held, held + size)) {
      return true;
    }
  }
}

/// Frees one block. The shelves take turns, so sizes that are no longer asked for drain away.
bool Pool::evict() {
  const std::size_t first = next_victim_;
  for (std::size_t step = 0; step < class_count; ++step) {
    const std::size_t index = (first + step) % class_count;
    if (take_from(shelves_[index])) {
      next_victim_ = index + 1;
      return true;
    }
  }
  return false;
}

void Pool::shrink_to_limit() {
  while (bytes_ > limit_ && evict()) {
  }
}

}  // namespace sheaf::cpu
