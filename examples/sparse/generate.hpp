// A matrix to work on when no file is given.
#pragma once

#include <cstdint>
#include <vector>

#include "sparse/sparse_matrix.hpp"

namespace sparse {

/// Dense blocks of random values, scattered in a band about the diagonal, as when atoms act only on those near them.
/// Equal arguments give an equal matrix on every machine.
[[nodiscard]] SparseMatrix generate(std::int64_t size, const std::vector<std::int64_t>& block_sizes);

}  // namespace sparse
