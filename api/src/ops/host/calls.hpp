// The items of a plan that are calls of a program's own functions.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ops/host/op_state.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "support/reentry.hpp"

namespace sheaf::detail {

/// Keeps their functions alive, and a copy of their arguments. Any thread may run them once all have been added.
class HostCalls {
 public:
  explicit HostCalls(std::uint32_t batch_size);

  /// An op must be retained before its items are added.
  void retain(std::shared_ptr<const HostOpState> op) { ops_.push_back(std::move(op)); }
  void add(const HostOpState& op, const plugin::Item& item);

  /// Valid while this object lives.
  [[nodiscard]] sheaf_host_function for_plugin() { return {run, this}; }

  /// Null if the item is not a call.
  [[nodiscard]] const std::string* name_of_item(std::uint32_t item) const;

  [[nodiscard]] Leftovers& leftovers() { return leftovers_; }

 private:
  struct Call {
    const HostOpState* op;
    std::uint32_t first_operand, operand_count, first_integer;
    std::size_t first_real;  // a batch's items share reals, so these may be more than it has
  };

  static constexpr std::uint32_t no_call = -1;

  static sheaf_code run(void* context, std::uint32_t item, sheaf_error* error) noexcept;

  [[nodiscard]] const Call* call_of(std::uint32_t item) const {
    return item < places_.size() && places_[item] != no_call ? &calls_[places_[item]] : nullptr;
  }

  std::vector<std::shared_ptr<const HostOpState>> ops_;
  std::vector<std::uint32_t> places_;  // for each item of the batch, its place in calls_
  plugin::FlatArray<Call> calls_;
  plugin::FlatArray<sheaf_operand> operands_;
  plugin::FlatArray<std::int64_t> integers_;
  plugin::FlatArray<sheaf_real> reals_;
  Leftovers leftovers_;
};

}  // namespace sheaf::detail
