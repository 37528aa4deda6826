// The files of the right-hand side and the solution.
#pragma once

#include <cstdint>
#include <sheaf/sheaf.hpp>
#include <string>
#include <vector>

namespace cg {

struct ShapedVector {
  std::vector<double> values;
  std::vector<std::int64_t> extents;  ///< (n), (n, 1) or (1, n), for example.
};

/// Throws unless the file holds a vector, row or column of `size` finite numbers, in any type that is not complex.
/// Its content tells .npy from Matrix Market. Either may be gzip, and "-" is standard input.
[[nodiscard]] ShapedVector read_right_hand_side(const sheaf::Backend& backend, const std::string& path,
                                                std::int64_t size);

/// Replaces an existing file only once the new one is whole.
void write_solution(const sheaf::Backend& backend, const ShapedVector& x, const std::string& path);

}  // namespace cg
