// Checks a whole batch against a backend, before anything is written.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "batch_builder.hpp"
#include "device.hpp"
#include "host_ops/calls.hpp"
#include "op.hpp"
#include "sheaf/plugin/flat_array.hpp"

namespace sheaf::detail {

/// A storage that a batch writes, and the first operand that does.
struct Output {
  const Storage* storage;
  const Op* op;
  std::uint32_t item;
  std::uint32_t operand;

  /// Refuses the item if the storage is read-only now.
  void check_writable() const;
};

/// What validation learns of a batch.
struct Validated {
  plugin::FlatArray<std::uint64_t> masks;  ///< For each item, the operands that it writes.
  std::vector<Output> outputs;             ///< Each written storage, once.
  /// The items with the op numbers that the backend knows. Empty if those of the batch are right already.
  plugin::FlatArray<sheaf_item> renumbered;
  std::unique_ptr<HostCalls> host_calls;  ///< Null if no item is of a program's own op.
};

/// Throws an Error about the first bad item.
Validated validate(const BatchBuilder& batch, const Device& device);

}  // namespace sheaf::detail
