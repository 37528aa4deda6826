#include "cg/block_jacobi.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "cg/system.hpp"

namespace cg {

sheaf::Matrices factor_diagonal(const sheaf::BlockSparse& a, const sparse::BlockPartition& partition) {
  sheaf::Matrices factors = a.diagonal_blocks();
  sheaf::Batch batch;
  batch.add(sheaf::each::Cholesky{.a = factors});
  const std::vector<sheaf::ItemFailure> failures = a.grid().backend().executor().submit(batch).report();
  if (failures.empty()) return factors;

  const auto block = static_cast<std::int64_t>(failures.front().member.value_or(0));
  throw std::runtime_error(
      fmt::format("{}: its pivot in row {} is not above 0; {} of the {} blocks failed", not_definite(partition, block),
                  partition.start(block) + failures.front().detail + 1, failures.size(), partition.count()));
}

}  // namespace cg
