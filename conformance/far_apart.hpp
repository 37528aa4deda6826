// Trials whose operands span more than 2^32 elements, on memory that is hardly touched.
#pragma once

#include "case.hpp"
#include "verify.hpp"

namespace sheaf::check {

/// Like `verify`, but with the rows of each operand far apart, which shows offsets that are kept in 32 bits. Each array
/// must hold one operand. It skips unless the backend wraps host memory, and the system has addresses to spare.
void verify_far_apart(const Subject& subject, const TypedDraws& draws);

}  // namespace sheaf::check
