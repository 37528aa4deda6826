#include "cg/block_jacobi.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "cg/system.hpp"

namespace cg {

BlockJacobi::BlockJacobi(const sheaf::Backend& backend, const sparse::BlockLayout& layout,
                         const std::vector<double>& values)
    : layout_(layout), diagonal_(layout.partition()), values_(backend.upload(values)) {
  for (std::int64_t block = 0; block < layout.partition().count(); ++block) diagonal_.append(block, block);
  factors_ = backend.allocate(sheaf::DataType::f64, diagonal_.length());
  factor();
}

void BlockJacobi::factor() const {
  sheaf::Batch batch;
  for (const sparse::Block& block : layout_.blocks()) {
    if (block.row != block.col) continue;
    const sheaf::Matrix factor = matrix(factors_, diagonal_.blocks()[block.row]);
    batch.add(sheaf::Copy{.from = matrix(values_, block), .to = factor});
    batch.add(sheaf::Cholesky{.a = factor});
  }
  const std::vector<sheaf::ItemFailure> failures = values_.backend().executor().submit(batch).report();
  if (failures.empty()) return;

  const sparse::BlockPartition& partition = layout_.partition();
  const auto block = static_cast<std::int64_t>(failures.front().item / 2);
  throw std::runtime_error(
      fmt::format("{}: its pivot in row {} is not above 0; {} of the {} blocks failed", not_definite(partition, block),
                  partition.start(block) + failures.front().detail + 1, failures.size(), partition.count()));
}

void BlockJacobi::add_product(sheaf::Batch& batch, const sheaf::DataBuffer& x, const sheaf::DataBuffer& y) const {
  // A block row's first gemm overwrites its part of y, and the others add to it. Sheaf runs the rows side by side.
  std::int64_t last_row = -1;
  for (const sparse::Block& block : layout_.blocks()) {
    batch.add(sheaf::Gemm{.a = matrix(values_, block),
                          .b = part(x, block.col),
                          .c = part(y, block.row),
                          .beta = block.row == last_row ? 1.0 : 0.0});
    last_row = block.row;
  }
}

void BlockJacobi::add_preconditioner(sheaf::Batch& batch, const sheaf::DataBuffer& r,
                                     const sheaf::DataBuffer& z) const {
  batch.add(sheaf::Copy{.from = r.vector(r.length()), .to = z.vector(z.length())});
  for (const sparse::Block& block : diagonal_.blocks()) {
    batch.add(sheaf::CholeskySolve{.factor = matrix(factors_, block), .b = part(z, block.row)});
  }
}

sheaf::Matrix BlockJacobi::matrix(const sheaf::DataBuffer& values, const sparse::Block& block) const {
  return values.matrix(layout_.partition().size(block.row), layout_.partition().size(block.col), block.offset);
}

sheaf::Vector BlockJacobi::part(const sheaf::DataBuffer& vector, std::int64_t block) const {
  return vector.vector(layout_.partition().size(block), layout_.partition().start(block));
}

}  // namespace cg
