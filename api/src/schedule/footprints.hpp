// The memory that each item of a batch reads and writes.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "sheaf/plugin/abi.h"

namespace sheaf::detail {

/// Borrows a batch and the masks of its written operands. Visitors get a `const sheaf_operand&` that has elements.
class Footprints {
 public:
  /// Reads of a buffer whose entry in `may_change` is 0 are left out. With no entries, none are.
  Footprints(const sheaf_batch& batch, std::span<const std::uint64_t> writes,
             std::span<const std::uint8_t> may_change = {})
      : batch_(batch), writes_(writes), may_change_(may_change) {}

  [[nodiscard]] std::uint32_t item_count() const { return batch_.item_count; }
  [[nodiscard]] std::uint32_t buffer_count() const { return batch_.buffer_count; }

  template <class Visit>
  void for_each_write(std::uint32_t index, Visit visit) const {
    const sheaf_operand* operands = batch_.operands + batch_.items[index].first_operand;
    const int count = batch_.items[index].operand_count;
    for (std::uint64_t mask = writes_[index]; mask != 0 && std::countr_zero(mask) < count; mask &= mask - 1) {
      const sheaf_operand& operand = operands[std::countr_zero(mask)];
      if (operand.address != 0) visit(operand);
    }
  }

  template <class Visit>
  void for_each_write(Visit visit) const {
    for (std::uint32_t index = 0; index < item_count(); ++index) for_each_write(index, visit);
  }

  /// Leaves out the written operands: a write conflicts with all that a read does.
  template <class Visit>
  void for_each_read(std::uint32_t index, Visit visit) const {
    const sheaf_item& item = batch_.items[index];
    std::uint64_t mask = writes_[index];
    for (const sheaf_operand& operand : std::span(batch_.operands + item.first_operand, item.operand_count)) {
      if ((mask & 1U) == 0 && matters(operand.buffer) && operand.address != 0) visit(operand);
      mask >>= 1U;
    }
    for (const sheaf_real& real : std::span(batch_.reals + item.first_real, item.real_count)) {
      if (real.address != 0 && matters(real.buffer))
        visit(sheaf_operand{real.address, 1, 1, 0, 0, real.type, real.buffer});
    }
  }

 private:
  [[nodiscard]] bool matters(std::uint32_t buffer) const {
    return buffer >= may_change_.size() || may_change_[buffer] != 0;
  }

  sheaf_batch batch_;
  std::span<const std::uint64_t> writes_;
  std::span<const std::uint8_t> may_change_;
};

}  // namespace sheaf::detail
