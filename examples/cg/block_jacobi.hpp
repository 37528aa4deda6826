// The block-Jacobi preconditioner.
#pragma once

#include <sheaf/sheaf.hpp>

#include "sparse/block_partition.hpp"

namespace cg {

/// The Cholesky factors of a's diagonal blocks. Throws if one is not positive definite.
[[nodiscard]] sheaf::Matrices factor_diagonal(const sheaf::BlockSparse& a, const sparse::BlockPartition& partition);

}  // namespace cg
