// A validated and scheduled batch, and where its operands lie.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "batch/batch_builder.hpp"
#include "device/device.hpp"
#include "plan/groups/keys.hpp"
#include "plan/validate.hpp"
#include "schedule/schedule.hpp"
#include "sheaf/batch.hpp"

namespace sheaf::detail {

/// Whether the program gets the plan, and so may replay it, rebind it or ask about it.
enum class PlanUse : std::uint8_t { one_run, kept };

/// Operands and reals in place of the items' own.
struct MovedArguments {
  plugin::FlatArray<sheaf_operand> operands;
  plugin::FlatArray<sheaf_real> reals;
};

/// The memory of one plan's operands.
struct Placement {
  std::vector<std::shared_ptr<Storage>> storages;  ///< By the operands' buffer numbers.
  std::vector<Output> outputs;
  std::shared_ptr<const MovedArguments> arguments{};  ///< Null if the items' own serve.
  /// For each buffer, what the addresses of its operands have yet to gain. Empty if they are right. Which operands
  /// overlap does not depend on it.
  std::vector<std::uint64_t> shifts{};
  std::shared_ptr<Storage> scratch{};  ///< One of the storages, if the batch has scratch.
};

/// What plans on different buffers have in common. It holds no buffer, and does not change once it is shared.
struct Work {
  /// Validates and schedules the batch, and sets `placement` to where its operands are. Throws about the first bad
  /// item.
  Work(const BatchBuilder& batch, Ordering ordering, PlanUse use, const std::shared_ptr<Device>& device,
       Placement& placement);

  /// Borrows the arrays, with the schedule. The buffers and the host function are left for the caller to fill.
  [[nodiscard]] sheaf_batch view(const Placement& placement) const;
  /// Makes the placement's addresses right, and so leaves it no shifts.
  void apply_shifts(Placement& placement) const;
  /// For each item, the operands that it writes.
  [[nodiscard]] std::span<const std::uint64_t> writes() const { return {valid.masks.data(), valid.masks.size()}; }
  [[nodiscard]] const Op& op_of(const plugin::Item& item, const Device& device) const;
  /// The memory that it holds.
  [[nodiscard]] std::uint64_t bytes() const;

  std::shared_ptr<const Items> items;
  Numbering numbering;  ///< Of the items in `view`, whose order may not be that of `items`.
  /// The first group that had to become items, if any did.
  struct Expansion {
    std::size_t call;
    std::string_view reason;
  };
  std::optional<Expansion> first_expansion;
  Validated valid;
  Schedule schedule = schedule_unordered(0);
  std::vector<GroupChains> chains;  ///< Of each group.
  std::vector<sheaf_group> groups;  ///< The items' own, with those chains.

 private:
  void schedule_items(const sheaf_batch& arrays, Ordering ordering, Search search, const Device& device);
  [[nodiscard]] Search search_for(const sheaf_batch& arrays, PlanUse use, const Device& device) const;
  void take_items(const BatchBuilder& batch, const Device& device, std::size_t& count);
  void put_in_schedule_order(std::span<Output> outputs);
};

}  // namespace sheaf::detail
