// The matrix to purify.
#pragma once

#include <cstdint>
#include <sheaf/block_sparse.hpp>
#include <vector>

namespace purify {

/// A symmetric band, as for a chain of atoms, with a gap above its `occupied` lowest states. Each rank makes only its
/// share, and the matrix does not depend on their number.
[[nodiscard]] sheaf::BlockSparse generate_hamiltonian(const sheaf::Grid& grid, std::int64_t size, std::int64_t occupied,
                                                      const std::vector<std::int64_t>& block_sizes);

/// Throws unless the matrix is finite, and symmetric or Hermitian but for rounding.
void require_hermitian(const sheaf::BlockSparse& h);

}  // namespace purify
