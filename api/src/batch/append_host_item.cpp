#include "batch/append_host_item.hpp"

#include <algorithm>
#include <array>

#include "batch/aggregates/reader.hpp"

namespace sheaf::detail {
namespace {

template <class T, std::size_t Room>
std::span<const T* const> addresses_of(std::span<const T> values, std::array<const T*, Room>& room) {
  std::ranges::transform(values, room.begin(), [](const T& value) { return &value; });
  return {room.data(), values.size()};
}

}  // namespace

void append_call(const std::shared_ptr<const HostOpState>& op, std::span<const Matrix> operands,
                 std::span<const std::int64_t> integers, std::span<const Scalar> reals, BatchBuilder& builder) {
  try {
    check_count("operands", operands.size(), 0, op->operands.size());
    check_count("integers", integers.size(), op->integers.size(), op->integers.size());
    check_count("reals", reals.size(), op->reals.size(), op->reals.size());
  } catch (const BadAggregate& fault) {
    return builder.append_refused(op->name, fault);
  }
  Op numbered = op->op;
  numbered.number = builder.number_for(op->name, op);
  std::array<const Matrix*, max_operand_count> operand_room;
  std::array<const Scalar*, max_list_length> real_room;
  builder.append(numbered, addresses_of(operands, operand_room), addresses_of(reals, real_room),
                 {.integers = integers});
}

}  // namespace sheaf::detail
