#include "ops/host/calls.hpp"

#include <algorithm>
#include <cstdio>
#include <span>

#include "ops/host/item_state.hpp"
#include "ops/host/thrown.hpp"

namespace sheaf::detail {
namespace {

/// Returns where the copies start.
template <class T>
std::size_t append_copies(plugin::FlatArray<T>& array, std::span<const T> values) {
  const std::size_t first = array.size();
  std::ranges::copy(values, array.extend(values.size()));
  return first;
}

}  // namespace

HostCalls::HostCalls(std::uint32_t batch_size) : places_(batch_size, no_call) {}

void HostCalls::add(const HostOpState& op, const plugin::Item& item) {
  places_[item.index()] = static_cast<std::uint32_t>(calls_.size());
  *calls_.extend(1) = {.op = &op,
                       .first_operand = static_cast<std::uint32_t>(append_copies(operands_, item.operands())),
                       .operand_count = static_cast<std::uint32_t>(item.operands().size()),
                       .first_integer = static_cast<std::uint32_t>(append_copies(integers_, item.integers())),
                       .first_real = append_copies(reals_, item.reals())};
}

const std::string* HostCalls::name_of_item(std::uint32_t item) const {
  const Call* call = call_of(item);
  return call != nullptr ? &call->op->name : nullptr;
}

sheaf_code HostCalls::run(void* context, std::uint32_t item, sheaf_error* error) noexcept {
  HostCalls& calls = *static_cast<HostCalls*>(context);
  const Call* call = calls.call_of(item);
  if (call == nullptr) {
    (void)std::snprintf(error->message, sizeof error->message, "the backend took item %u for a host function", item);
    return SHEAF_INTERNAL;
  }
  const HostItemState state{.op = call->op,
                            .index = item,
                            .operands = {calls.operands_.data() + call->first_operand, call->operand_count},
                            .integers = calls.integers_.data() + call->first_integer,
                            .reals = calls.reals_.data() + call->first_real};
  const InHostFunction inside(call->op->name, calls.leftovers_);
  try {
    call->op->function.call(call->op->function.callable.get(), HostItem(state));
    return SHEAF_OK;
  } catch (...) {
    return static_cast<sheaf_code>(describe_thrown(ErrorCode::item_failed, *error));
  }
}

}  // namespace sheaf::detail
