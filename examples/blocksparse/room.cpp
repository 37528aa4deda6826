#include "blocksparse/room.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sheaf/batch.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace blocksparse {
namespace {

/// A gemm is in the list of products, the batch and the plan. A value is on the backend and on the host.
constexpr double bytes_per_gemm = 600;
constexpr double bytes_per_value = 2 * sizeof(double);

struct Need {
  std::size_t gemms = 0;
  double bytes = 0;

  [[nodiscard]] bool fits(double memory) const { return gemms <= sheaf::Batch::max_size && bytes <= memory; }
};

/// The values in the square's blocks. It takes a step for each gemm, but holds only one block row at a time.
double output_values(const sparse::BlockLayout& input) {
  const sparse::BlockPartition& partition = input.partition();
  double values = 0;
  std::vector<std::int64_t> cols;
  for (std::size_t first = 0; first < input.blocks().size();) {
    const std::int64_t row = input.blocks()[first].row;
    cols.clear();
    for (const sparse::Block& a : input.row(row)) {
      for (const sparse::Block& b : input.row(a.col)) cols.push_back(b.col);
      ++first;
    }
    std::sort(cols.begin(), cols.end());
    cols.erase(std::unique(cols.begin(), cols.end()), cols.end());
    for (const std::int64_t col : cols) values += static_cast<double>(partition.size(row) * partition.size(col));
  }
  return values;
}

/// Leaves out the output, which is slow to count, if the rest already does not fit in `memory`.
Need need_of(const sparse::BlockLayout& input, double memory) {
  Need need;
  for (const sparse::Block& a : input.blocks()) need.gemms += input.row(a.col).size();
  need.bytes = bytes_per_gemm * static_cast<double>(need.gemms) + bytes_per_value * static_cast<double>(input.length());
  if (need.fits(memory)) need.bytes += bytes_per_value * output_values(input);
  return need;
}

/// Larger blocks merge the gemms of entries that lie together, but only pad scattered ones with zeros. No rule says
/// which way to go, so this tries each power of two.
std::string remedy(const sparse::SparseMatrix& matrix, double memory) {
  std::int64_t best = 0;
  for (std::int64_t size = sparse::BlockPartition::max_block_size; size >= 1; size /= 2) {
    const Need need = need_of({sparse::BlockPartition(matrix.size(), {size}), matrix}, memory);
    if (!need.fits(memory)) continue;
    best = size;
    memory = need.bytes;
  }
  if (best == 0) return "other --blocks do not fit either, so use a smaller matrix or a machine with more memory";
  return fmt::format("use --blocks {}, which needs about {:.1f} GB", best, std::ceil(memory / 1e8) / 10);
}

}  // namespace

void require_room(const sparse::SparseMatrix& matrix, const sparse::BlockLayout& input, double memory) {
  const Need need = need_of(input, memory);
  if (need.fits(memory)) return;
  // The two amounts are rounded apart, so that they never look equal.
  const std::string cause = need.gemms > sheaf::Batch::max_size
                                ? fmt::format("a batch holds at most {}", sheaf::Batch::max_size)
                                : fmt::format("they need {:.1f} GB of memory or more, and there is {:.1f} GB",
                                              std::ceil(need.bytes / 1e8) / 10, std::floor(memory / 1e8) / 10);
  throw std::runtime_error(
      fmt::format("the square takes {} gemms, but {}; {}", need.gemms, cause, remedy(matrix, memory)));
}

}  // namespace blocksparse
