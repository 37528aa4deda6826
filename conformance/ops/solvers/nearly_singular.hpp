// The case "residuals" at any size, for tests of a backend that changes its method beyond the checker's own sizes.
#pragma once

#include <cstdint>

#include "case.hpp"

namespace sheaf::check {

// Each ends as a case does. Run it through `run_case`.

void verify_nearly_singular_cholesky(const Subject& subject, DataType type, std::int64_t size);
void verify_nearly_singular_lu(const Subject& subject, DataType type, std::int64_t rows, std::int64_t cols);

/// A CholeskySolve with each triangle, and an LuSolve with and without a transpose.
void verify_nearly_singular_solves(const Subject& subject, DataType type, std::int64_t size);

}  // namespace sheaf::check
