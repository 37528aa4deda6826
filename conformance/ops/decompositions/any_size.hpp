// Decompositions at any size, for tests that go beyond the checker's own sizes.
#pragma once

#include <cstdint>
#include <string_view>

#include "verify.hpp"

namespace sheaf::check {

/// One item of "qr", "svd" or "eigh", with a graded spectrum and all its outputs. Eigh takes the shorter side.
Draw graded_decomposition(std::string_view op, std::int64_t rows, std::int64_t cols);

/// One item of LeastSquares, whose matrix has a deficient rank.
Draw deficient_fit(std::int64_t rows, std::int64_t cols);

}  // namespace sheaf::check
