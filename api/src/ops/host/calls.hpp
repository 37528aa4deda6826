// The items of a plan that are calls of a program's own functions.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ops/host/op_state.hpp"
#include "sheaf/plugin/abi.h"
#include "support/reentry.hpp"

namespace sheaf::detail {

/// Which items of a batch are calls, and of what. It keeps their functions alive.
struct HostOpItems {
  std::vector<std::shared_ptr<const HostOpState>> ops;
  std::vector<const HostOpState*> by_item;  ///< Null for an item that is no call. Empty if none is.

  [[nodiscard]] const HostOpState* op_of(std::uint32_t item) const {
    return item < by_item.size() ? by_item[item] : nullptr;
  }
};

/// Runs those items for a plugin, on any thread. It borrows what it is made from.
class HostCalls {
 public:
  HostCalls(const HostOpItems& items, const sheaf_batch& batch, const Numbering& numbering)
      : items_(items), batch_(batch), numbering_(numbering) {}

  /// Valid while this object lives.
  [[nodiscard]] sheaf_host_function for_plugin() { return {run, this}; }

  /// Null if the item is not a call.
  [[nodiscard]] const std::string* name_of_item(std::uint32_t item) const;

  [[nodiscard]] Leftovers& leftovers() { return leftovers_; }

 private:
  static sheaf_code run(void* context, std::uint32_t item, sheaf_error* error) noexcept;

  const HostOpItems& items_;
  sheaf_batch batch_;
  const Numbering& numbering_;
  Leftovers leftovers_;
};

}  // namespace sheaf::detail
