// Whether a square fits in memory, and with which blocks it would.
#pragma once

#include "sparse/block_layout.hpp"
#include "sparse/sparse_matrix.hpp"

namespace blocksparse {

/// Throws a std::runtime_error if squaring the blocks of `input` is too much for one batch, or for about `memory`
/// bytes. The message names a block size with which `matrix` does fit, if it finds one.
void require_room(const sparse::SparseMatrix& matrix, const sparse::BlockLayout& input, double memory);

}  // namespace blocksparse
