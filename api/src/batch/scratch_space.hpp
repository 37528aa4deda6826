// The addresses that a batch's scratch has until a plan gives it memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/storage.hpp"
#include "sheaf/operands.hpp"

namespace sheaf::detail {

/// Each piece gets addresses of its own, so the schedule sees no dependency between pieces. Copies go on sharing the
/// types that were in use, and never hand out the same addresses of those.
class ScratchSpace {
 public:
  /// Throws for a wrong type or length.
  [[nodiscard]] Region take(DataType type, std::int64_t length);
  [[nodiscard]] bool owns(const Storage& storage) const;

 private:
  struct OfType {
    std::shared_ptr<Storage> storage;
    std::shared_ptr<std::atomic<std::uint64_t>> taken_bytes;
  };

  std::vector<OfType> types_;
};

}  // namespace sheaf::detail
