// Checks a whole batch against a backend, before anything is written.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "batch/batch_builder.hpp"
#include "device/device.hpp"
#include "ops/host/calls.hpp"
#include "ops/op.hpp"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {

/// A storage that a batch writes, and the first operand that does.
struct Output {
  const Storage* storage;
  const Op* op;
  std::uint32_t item;
  std::uint32_t operand;
  Interval bytes{};  ///< From the lowest address that the batch writes in the storage to the highest.

  /// Refuses the item if the storage is read-only now.
  void check_writable() const;
};

/// What validation learns of a batch.
struct Validated {
  plugin::FlatArray<std::uint64_t> masks;  ///< For each item, the operands that it writes.
  std::vector<Output> outputs;             ///< Each written storage, once.
  std::vector<std::uint8_t> may_change;    ///< For each buffer, 0 if no item writes its memory.
  /// The items as the backend gets them, with the op numbers that it knows. Empty if the batch's are right already.
  plugin::FlatArray<sheaf_item> renumbered;
  HostOpItems host_ops;
  bool has_named_ops = false;  ///< An item is of a program's or a plugin's own op.
  bool can_fail = false;       ///< An item is of an op that has failures.
};

/// Checks the first `count` of `items`, which are the batch's own, or those with some groups expanded. Throws a Refusal
/// of the first bad one. Each group must be one that can stay as columns.
Validated validate(const BatchBuilder& batch, const Items& items, std::size_t count, const Device& device);

}  // namespace sheaf::detail
