// A block-sparse matrix on a backend, with its block-Jacobi preconditioner.
#pragma once

#include <sheaf/sheaf.hpp>
#include <vector>

#include "sparse/block_layout.hpp"

namespace cg {

class BlockJacobi {
 public:
  /// Uploads the blocks, and factors a copy of the diagonal ones, which must all be in `layout`. Throws if one of them
  /// is not positive definite. Borrows `layout`.
  BlockJacobi(const sheaf::Backend& backend, const sparse::BlockLayout& layout, const std::vector<double>& values);

  /// Adds the items of `y = A x`.
  void add_product(sheaf::Batch& batch, const sheaf::DataBuffer& x, const sheaf::DataBuffer& y) const;

  /// Adds the items of `z = M⁻¹ r`, where M is the diagonal blocks of A.
  void add_preconditioner(sheaf::Batch& batch, const sheaf::DataBuffer& r, const sheaf::DataBuffer& z) const;

 private:
  void factor() const;
  [[nodiscard]] sheaf::Matrix matrix(const sheaf::DataBuffer& values, const sparse::Block& block) const;

  /// The part of a vector that belongs to a block row or column.
  [[nodiscard]] sheaf::Vector part(const sheaf::DataBuffer& vector, std::int64_t block) const;

  const sparse::BlockLayout& layout_;
  sparse::BlockLayout diagonal_;
  sheaf::DataBuffer values_;   // in layout_
  sheaf::DataBuffer factors_;  // in diagonal_
};

}  // namespace cg
