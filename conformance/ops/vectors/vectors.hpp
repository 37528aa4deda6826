// The cases that dot, axpy, scale, fill and copy share.
#pragma once

#include <cstdint>
#include <string_view>

#include "op_cases.hpp"

namespace sheaf::check {

OpCases vector_op_cases(std::string_view name);

/// An axpy or a copy onto the identical view, which it may read as its conjugate.
Trial onto_itself(Cases& cases, std::uint32_t op, bool conjugates);

}  // namespace sheaf::check
