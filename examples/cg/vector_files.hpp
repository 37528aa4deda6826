// The files of the right-hand side and the solution.
#pragma once

#include <cstdint>
#include <filesystem>
#include <sheaf/sheaf.hpp>
#include <string>

#include "sparse/matrix_market.hpp"

namespace cg {

using sparse::ShapedVector;

/// Throws unless the file holds a vector, row or column of `size` finite numbers, in any type that is not complex.
/// Its content tells .npy from Matrix Market. Either may be gzip, and "-" is standard input.
[[nodiscard]] ShapedVector read_right_hand_side(const sheaf::Backend& backend, const std::string& path,
                                                std::int64_t size);

/// Throws for a folder, or a place that is missing or read-only, so that no solve is wasted. Touches nothing.
void require_writable(const std::filesystem::path& path);

/// Replaces an existing file only once the new one is whole.
void write_solution(const sheaf::Backend& backend, const ShapedVector& x, const std::string& path);

}  // namespace cg
