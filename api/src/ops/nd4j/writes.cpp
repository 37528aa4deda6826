// An item of ND4J's that infers leaves the model as it is.
#include <algorithm>
#include <stdexcept>

#include "ops/extras.hpp"
#include "sheaf/plugin/arguments.hpp"

namespace sheaf::detail {
namespace {

/// The operand's bit in a mask.
template <template <class> class Stated>
consteval std::uint64_t operand_bit(std::string_view name) {
  const auto& names = schema::schema_of<Stated>.operands;
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw std::logic_error("the op has no such operand");  // fails the build
  return std::uint64_t{1} << (found - names.begin());
}

}  // namespace

std::uint64_t writes_of_hs(const plugin::Item& item) {
  constexpr std::uint64_t error = operand_bit<schema::AggregateHs>("error");
  return plugin::arguments<schema::AggregateHs>(item).is_inference ? error : builtin_ops[item.op()].writes;
}

std::uint64_t writes_of_sample(const plugin::Item& item) {
  constexpr std::uint64_t inference = operand_bit<schema::AggregateCbow>("inference");
  return plugin::arguments<schema::AggregateCbow>(item).inference.present() ? inference : builtin_ops[item.op()].writes;
}

}  // namespace sheaf::detail
