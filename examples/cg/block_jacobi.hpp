// A block-sparse matrix on a backend, with its block-Jacobi preconditioner.
#pragma once

#include <cstdint>
#include <sheaf/sheaf.hpp>
#include <vector>

#include "sparse/block_layout.hpp"

namespace cg {

class BlockJacobi {
 public:
  /// Factors a copy of the diagonal blocks, which must all be in `layout`. Throws if one is not positive definite.
  BlockJacobi(const sparse::BlockLayout& layout, const sheaf::DataBuffer& values);

  /// Adds the items of `y = A x`.
  void add_product(sheaf::Batch& batch, const sheaf::DataBuffer& x, const sheaf::DataBuffer& y) const;

  /// Adds the items of `z = M⁻¹ r`, where M is the diagonal blocks of A.
  void add_preconditioner(sheaf::Batch& batch, const sheaf::DataBuffer& r, const sheaf::DataBuffer& z) const;

 private:
  void factor(const sheaf::Matrices& diagonal, const sparse::BlockPartition& partition);

  /// A vector, cut into a part for each block row.
  [[nodiscard]] sheaf::Matrices parts(const sheaf::DataBuffer& vector) const {
    return vector.matrices({.rows = sizes_});
  }

  std::vector<std::int64_t> sizes_;        // of each block row
  std::vector<std::int64_t> rows_, cols_;  // where each block is
  sheaf::Matrices blocks_;
  sheaf::Matrices factors_;
};

}  // namespace cg
