// The cases that dot, axpy, scale, fill and copy share.
#pragma once

#include <cstdint>
#include <string_view>

#include "op_cases.hpp"

namespace sheaf::check {

OpCases vector_op_cases(std::string_view name);

}  // namespace sheaf::check
