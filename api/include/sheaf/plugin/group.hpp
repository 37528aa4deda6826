// Many items of one op, as columns. A plugin meets them only for the ops that it lists with SHEAF_TAKES_GROUPS.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "sheaf/ops/all.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/helpers/host_device.hpp"

namespace sheaf::plugin {

/// Where sheaf_batch.groups has the group that the item stands for.
inline std::uint32_t group_index(const sheaf_item& item) noexcept { return item.first_shape; }

/// Borrows a group of a batch. abi.h says how its chains depend on each other.
class Group {
 public:
  /// The item at `index` must be a group.
  Group(const sheaf_batch& batch, std::uint32_t index) noexcept
      : batch_(&batch), item_(&batch.items[index]), group_(&batch.groups[group_index(*item_)]) {}

  /// The group's own item, which has its op, its type, its integers and its single arguments.
  [[nodiscard]] Item item() const noexcept { return {*batch_, group_->item}; }
  /// The number of members.
  [[nodiscard]] std::uint32_t size() const noexcept { return group_->member_count; }
  /// What stands for a member in Submission::fail.
  [[nodiscard]] std::uint32_t number_of(std::uint32_t member) const noexcept { return group_->first_number + member; }

  [[nodiscard]] std::uint32_t chain_count() const noexcept { return group_->chain_count; }
  /// How many members the chains before this one have. `chain` may be `chain_count()`.
  [[nodiscard]] std::uint32_t chain_start(std::uint32_t chain) const noexcept {
    return group_->chain_starts != nullptr ? group_->chain_starts[chain] : chain;
  }
  [[nodiscard]] Range positions_of(std::uint32_t chain) const noexcept {
    return {chain_start(chain), chain_start(chain + 1)};
  }
  [[nodiscard]] std::uint32_t member_at(std::uint32_t position) const noexcept {
    return group_->order != nullptr ? group_->order[position] : position;
  }

  /// The arrays behind those, for a plugin that copies them. Each is empty where sheaf_group has null.
  [[nodiscard]] std::span<const std::uint32_t> order() const noexcept {
    return {group_->order, group_->order != nullptr ? size() : 0};
  }
  [[nodiscard]] std::span<const std::uint32_t> chain_starts() const noexcept {
    return {group_->chain_starts, group_->chain_starts != nullptr ? chain_count() + 1 : 0};
  }

  /// One for each operand of the op, and then one for each real.
  [[nodiscard]] std::span<const sheaf_column> columns() const noexcept {
    return {batch_->columns + group_->first_column, item_->operand_count};
  }

 private:
  friend class GroupMembers;

  const sheaf_batch* batch_;
  const sheaf_item* item_;
  const sheaf_group* group_;
};

/// The form of an op whose operands and coefficients are a group's columns.
struct InColumns : schema::PlainIntegers {
  /// It can be made from a number only so that a coefficient may have a default.
  struct Column : sheaf_column {
    Column(double /*number*/ = 0) noexcept : sheaf_column{} {}  // NOLINT(google-explicit-constructor)
  };

  template <class Kind, schema::OperandRule Rule>
  using Operand = Column;
  struct Real : Column {
    using Column::Column;
  };
  using OptionalReal = Real;
};

/// A group's columns by name, as in `columns_of<schema::Gemm>(group).a`. Its integers are in `group.item()`.
template <template <class> class Op>
[[nodiscard]] Op<InColumns> columns_of(const Group& group) noexcept {
  Op<InColumns> op{};
  std::size_t operand = 0;
  std::size_t real = schema::schema_of<Op>.operands.size();
  const auto read = [&]<class Field>(Field& field) {
    if constexpr (std::is_base_of_v<sheaf_column, Field>) {
      static_cast<sheaf_column&>(field) = group.columns()[std::is_same_v<Field, InColumns::Real> ? real++ : operand++];
    }
  };
  op.with_fields([&](auto&... fields) { (read(fields), ...); });
  return op;
}

/// A member's operand in a column that is a set. `whole` is the group's operand for that column. A device can call this
/// with its own copy of the column.
SHEAF_HOST_DEVICE inline sheaf_operand member_of(const sheaf_column& column, const sheaf_operand& whole,
                                                 std::uint32_t member) noexcept {
  const std::uint32_t number = column.picks != nullptr ? column.picks[member] : member;
  sheaf_strided_member x{};
  if (column.packed != nullptr) {
    const sheaf_packed_member packed = column.packed[number];
    x = {packed.offset, packed.rows, packed.cols, packed.cols, 1};
  } else {
    x = column.strided[number];
  }
  if (column.transposed != 0) x = {x.offset, x.cols, x.rows, x.col_stride, x.row_stride};
  if (x.rows == 0 || x.cols == 0) return {0, x.rows, x.cols, 0, 0, whole.type, whole.buffer};
  return {.address = whole.address + static_cast<std::uint64_t>(x.offset - column.origin) * column.element_size,
          .rows = x.rows,
          .cols = x.cols,
          .row_stride = x.rows > 1 ? x.row_stride : 0,
          .col_stride = x.cols > 1 ? x.col_stride : 0,
          .type = whole.type,
          .buffer = whole.buffer};
}

/// Gives a group's members as ordinary items, so that code for items serves groups too. It belongs to one thread.
class GroupMembers {
 public:
  explicit GroupMembers(const Group& group) noexcept : group_(group), item_(*group.item_) {
    const Item whole = group.item();
    item_.is_group = 0;
    item_.operand_count -= item_.real_count;
    item_.first_operand = item_.first_shape = item_.first_real = 0;
    for (std::size_t i = 0; i < item_.operand_count; ++i) operands_.at(i) = whole.operands()[i];
    for (std::size_t i = 0; i < item_.real_count; ++i) reals_.at(i) = whole.reals()[i];
    batch_.operands = operands_.data();
    batch_.reals = reals_.data();
    batch_.integers = group.batch_->integers;
  }
  GroupMembers(const GroupMembers&) = delete;
  GroupMembers& operator=(const GroupMembers&) = delete;

  [[nodiscard]] const Group& group() const noexcept { return group_; }

  /// The item is valid until the next call. Its index is the member's number.
  Item operator[](std::uint32_t member) noexcept {
    const std::span<const sheaf_column> columns = group_.columns();
    const std::span<const sheaf_operand> wholes = group_.item().operands();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].set_size == 0) continue;
      if (i < item_.operand_count) {
        operands_[i] = member_of(columns[i], wholes[i], member);
      } else {
        const std::uint64_t address = member_of(columns[i], wholes[i], member).address;
        reals_[i - item_.operand_count] = {0, address, wholes[i].type, wholes[i].buffer};
      }
    }
    return {batch_, item_, group_.number_of(member)};
  }

 private:
  static constexpr std::size_t most_arguments = 12;

  Group group_;
  sheaf_item item_;
  sheaf_batch batch_{};
  std::array<sheaf_operand, most_arguments> operands_{};
  std::array<sheaf_real, most_arguments> reals_{};
};

}  // namespace sheaf::plugin
