// The factorisations, for the cases of the solves that depend on them.
#pragma once

#include <cstdint>

#include "op_cases.hpp"

namespace sheaf::check {

// Each adds one item on a well-conditioned square matrix, which may be made to fail at a pivot.

Trial any_cholesky(Cases& cases, std::int64_t size, bool fails);
Trial any_lu(Cases& cases, std::int64_t size, bool fails);

}  // namespace sheaf::check
