// What an op's `encode_member` works with, on the host and on the card. members.hpp gives the idea.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/core/members.hpp"
#include "kernels/core/recorder.hpp"
#include "sheaf/plugin/group.hpp"

namespace sheaf::cuda {

struct Member {
  const GroupTable& group;
  std::uint32_t number;
  bool follows;      ///< The step before is a member of this group, and so has the same outputs.
  bool is_followed;  ///< Likewise for the step after.

  /// If not, no member of the group follows another.
  [[nodiscard]] SHEAF_HOST_DEVICE bool may_be_chained() const { return group.chain_starts.count != 0; }
  [[nodiscard]] SHEAF_HOST_DEVICE FailureSlot failure_slot() const { return {group.first_slot.index + number}; }

  /// The group must be one of this op.
  template <template <class> class Op>
  [[nodiscard]] SHEAF_HOST_DEVICE plugin::Arguments<Op> arguments() const {
    plugin::Arguments<Op> op{};
    int operands = 0;
    int reals = 0;
    int integers = 0;
    const auto read = [&]<class Field>(Field& field) {
      if constexpr (std::is_base_of_v<sheaf_operand, Field>) {
        static_cast<sheaf_operand&>(field) = operand_of(group.operands[operands++]);
      } else if constexpr (std::is_base_of_v<sheaf_real, Field>) {
        static_cast<sheaf_real&>(field) = real_at(reals++);
      } else {
        field = static_cast<Field>(group.integers[integers++]);
      }
    };
    op.with_fields([&](auto&... fields) { (read(fields), ...); });
    return op;
  }

  [[nodiscard]] SHEAF_HOST_DEVICE sheaf_operand operand_of(const GroupOperand& operand) const {
    if (operand.column.set_size == 0) return operand.whole;
    return plugin::member_of(operand.column, operand.whole, number);
  }

  [[nodiscard]] SHEAF_HOST_DEVICE sheaf_real real_at(int which) const {
    const GroupOperand& set = group.real_sets[which];
    if (set.column.set_size == 0) return group.reals[which];
    return {0, operand_of(set).address, set.whole.type, 0};
  }
};

}  // namespace sheaf::cuda
