#include "cg/block_jacobi.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "cg/system.hpp"

namespace cg {

BlockJacobi::BlockJacobi(const sparse::BlockLayout& layout, const sheaf::DataBuffer& values)
    : blocks_(values.matrices({.rows = layout.heights(), .cols = layout.widths()})) {
  std::vector<std::uint32_t> diagonal;
  for (const sparse::Block& block : layout.blocks()) {
    rows_.push_back(block.row);
    cols_.push_back(block.col);
    if (block.row != block.col) continue;
    sizes_.push_back(layout.partition().size(block.row));
    diagonal.push_back(layout.number_of(block));
  }
  factor(blocks_.select(diagonal), layout.partition());
}

void BlockJacobi::factor(const sheaf::Matrices& diagonal, const sparse::BlockPartition& partition) {
  const sheaf::Backend backend = diagonal.buffer().backend();
  factors_ = backend.matrices(sheaf::DataType::f64, {.rows = sizes_, .cols = sizes_});
  sheaf::Batch batch;
  batch.add(sheaf::each::Copy{.from = diagonal, .to = factors_});
  batch.add(sheaf::each::Cholesky{.a = factors_});
  const std::vector<sheaf::ItemFailure> failures = backend.executor().submit(batch).report();
  if (failures.empty()) return;

  const auto block = static_cast<std::int64_t>(failures.front().member.value_or(0));
  throw std::runtime_error(
      fmt::format("{}: its pivot in row {} is not above 0; {} of the {} blocks failed", not_definite(partition, block),
                  partition.start(block) + failures.front().detail + 1, failures.size(), partition.count()));
}

void BlockJacobi::add_product(sheaf::Batch& batch, const sheaf::DataBuffer& x, const sheaf::DataBuffer& y) const {
  const sheaf::Matrices sums = parts(y);
  batch.add(sheaf::each::Fill{.x = sums});
  batch.add(sheaf::each::Gemm{.a = blocks_, .b = parts(x).select(cols_), .c = sums.select(rows_), .beta = 1});
}

void BlockJacobi::add_preconditioner(sheaf::Batch& batch, const sheaf::DataBuffer& r,
                                     const sheaf::DataBuffer& z) const {
  batch.add(sheaf::Copy{.from = r.vector(r.length()), .to = z.vector(z.length())});
  batch.add(sheaf::each::CholeskySolve{.factor = factors_, .b = parts(z)});
}

}  // namespace cg
