#pragma once

#include <cstddef>
#include <vector>

#include "pages.hpp"

namespace sheaf::emulation {

/// The shared memory of one block. The dynamic part ends at a closed page.
class SharedMemory {
 public:
  static constexpr std::size_t most_dynamic_bytes = 227 << 10;

  /// Wipes what the last block left.
  void begin_block(Bytes variables, std::size_t dynamic_bytes);
  [[nodiscard]] std::byte* dynamic() const { return dynamic_; }

  /// A `__shared__` variable has one address for all blocks, so those that take turns swap its value in and out.
  void put_away();
  void bring_back();

 private:
  Bytes pages_ = guarded_pages(most_dynamic_bytes);
  std::byte* dynamic_ = pages_.data();
  Bytes variables_;
  std::vector<std::byte> saved_;
};

}  // namespace sheaf::emulation
