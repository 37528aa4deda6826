// Working memory that a plan keeps for items that share out their work, and so cannot use a thread's own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "block.hpp"

namespace sheaf::cpu {

/// Items that never run side by side share a block: those of one chain, and those of different levels.
class Scratch {
 public:
  void start_level() { used_ = 0; }

  /// Returns the number of a block that will have at least `bytes`.
  std::size_t reserve(std::uint32_t chain, std::size_t bytes) {
    if (used_ == 0 || chain != chain_) ++used_;
    chain_ = chain;
    sizes_.resize(std::max(sizes_.size(), used_));
    sizes_[used_ - 1] = std::max(sizes_[used_ - 1], bytes);
    return used_ - 1;
  }

  /// Called after the last `reserve`.
  void allocate() {
    for (const std::size_t size : sizes_) blocks_.push_back(Block::from_system(size));
  }

  /// Holds whatever the last item left in it.
  [[nodiscard]] std::byte* block(std::size_t number) const { return blocks_[number].data(); }

  [[nodiscard]] std::size_t bytes() const { return std::accumulate(sizes_.begin(), sizes_.end(), std::size_t{0}); }

 private:
  std::vector<std::size_t> sizes_;
  std::vector<Block> blocks_;
  std::size_t used_ = 0;  // in this level
  std::uint32_t chain_ = 0;
};

}  // namespace sheaf::cpu
