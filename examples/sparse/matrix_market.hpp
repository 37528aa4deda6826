// Reads Matrix Market files.
//
// A file is sparse (coordinate) or dense (array), whose zeros are no entries. It is real, integer, unsigned-integer or
// pattern (each entry is 1), and general, symmetric, hermitian or skew-symmetric. The missing half of a symmetric
// matrix is filled in, and duplicate entries add. Memory follows the entries that are really there. Anything else is a
// std::runtime_error that begins "NAME: line N: " and gives the cause.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reading/reader.hpp"
#include "sparse/sparse_matrix.hpp"

namespace sparse {

/// Reads a square matrix. The file may be gzip, and "-" is standard input.
[[nodiscard]] SparseMatrix read_matrix_market(const std::string& path);

struct ShapedVector {
  std::vector<double> values;
  std::vector<std::int64_t> extents;  ///< (n), (n, 1) or (1, n), for example.
};

/// Reads one row or one column of `length` values.
[[nodiscard]] ShapedVector read_matrix_market_vector(reading::Reader& file, std::int64_t length);

}  // namespace sparse
