// Compares the sizes of a group's members, column by column.
#pragma once

#include <cstdint>
#include <span>

#include "ops/op.hpp"
#include "sets/members.hpp"
#include "sheaf/plugin/group.hpp"

namespace sheaf::detail {

/// The first member that breaks one of the op's size rules, or else the group's size. Its first member breaks none.
std::uint32_t first_with_wrong_sizes(const Op& op, const plugin::Group& group, std::span<const SetColumn> sets);

}  // namespace sheaf::detail
