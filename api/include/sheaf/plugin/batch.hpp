// A plugin's view of a validated, scheduled batch. abi.h says what the host guarantees about it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/error_code.hpp"

namespace sheaf::plugin {

/// Why an item failed as it ran. Each op defines its codes and details.
struct Failure {
  ErrorCode code = ErrorCode::out_of_range;
  std::int64_t detail = 0;
};

/// One operation. Like the Batch, it is valid only during `compile`.
class Item {
 public:
  Item(const sheaf_batch& batch, std::uint32_t index) noexcept : Item(batch, batch.items[index], index) {}
  /// An item that is not among the batch's own, such as a member of a group.
  Item(const sheaf_batch& batch, const sheaf_item& item, std::uint32_t index) noexcept
      : batch_(&batch), item_(&item), index_(index) {}

  [[nodiscard]] std::uint32_t index() const noexcept { return index_; }
  /// True if it stands for a Group. Only an op that is listed with SHEAF_TAKES_GROUPS comes as one.
  [[nodiscard]] bool is_group() const noexcept { return item_->is_group != 0; }
  [[nodiscard]] std::uint32_t op() const noexcept { return item_->op; }
  [[nodiscard]] DataType type() const noexcept { return static_cast<DataType>(item_->type); }

  [[nodiscard]] std::span<const sheaf_operand> operands() const noexcept {
    return {batch_->operands + item_->first_operand, item_->operand_count};
  }
  /// False if that operand is absent.
  [[nodiscard]] bool has(std::size_t operand) const noexcept {
    return operand < item_->operand_count && operands()[operand].type != 0;
  }
  [[nodiscard]] std::span<const sheaf_shape> shapes() const noexcept {
    return {batch_->shapes + item_->first_shape, item_->shape_count};
  }
  [[nodiscard]] std::span<const std::int64_t> integers() const noexcept {
    return {batch_->integers + item_->first_integer, item_->integer_count};
  }
  [[nodiscard]] std::span<const sheaf_real> reals() const noexcept {
    return {batch_->reals + item_->first_real, item_->real_count};
  }
  [[nodiscard]] std::size_t array_count() const noexcept { return item_->array_count; }
  [[nodiscard]] std::span<const std::int64_t> array(std::size_t which) const noexcept {
    const sheaf_array& array = batch_->arrays[item_->first_array + which];
    return {batch_->integers + array.first, array.count};
  }

 private:
  const sheaf_batch* batch_;
  const sheaf_item* item_;
  std::uint32_t index_;
};

/// The numbers from `begin` up to, but not including, `end`.
struct Range {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] std::uint32_t size() const noexcept { return end - begin; }
};

/// Run the items in index order, or follow the schedule: levels one after another, the chains of a level in parallel,
/// and the positions of a chain in order.
class Batch {
 public:
  explicit Batch(const sheaf_batch& batch) noexcept : batch_(&batch) {}

  [[nodiscard]] std::uint32_t size() const noexcept { return batch_->item_count; }
  [[nodiscard]] Item item(std::uint32_t index) const noexcept { return {*batch_, index}; }

  [[nodiscard]] std::uint32_t level_count() const noexcept { return batch_->schedule.level_count; }
  [[nodiscard]] Range chains_of(std::uint32_t level) const noexcept {
    return {batch_->schedule.level_starts[level], batch_->schedule.level_starts[level + 1]};
  }
  [[nodiscard]] Range positions_of(std::uint32_t chain) const noexcept {
    const std::uint32_t* starts = batch_->schedule.chain_starts;
    return starts != nullptr ? Range{starts[chain], starts[chain + 1]} : Range{chain, chain + 1};
  }
  [[nodiscard]] Item item_at(std::uint32_t position) const noexcept {
    const std::uint32_t* order = batch_->schedule.order;
    return item(order != nullptr ? order[position] : position);
  }

  /// The flat arrays, for a plugin that copies them whole.
  [[nodiscard]] const sheaf_batch& arrays() const noexcept { return *batch_; }

 private:
  const sheaf_batch* batch_;
};

}  // namespace sheaf::plugin
