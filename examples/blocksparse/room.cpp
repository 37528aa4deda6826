#include "blocksparse/room.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sheaf/batch.hpp>
#include <stdexcept>
#include <string>

#include "blocksparse/products.hpp"

namespace blocksparse {
namespace {

/// A gemm is in the list of products, the selections and the plan, where it takes less among blocks of one size. A
/// block is in its layout and its set, and one of the output has a fill and a chain in the plan too. A value is on the
/// backend and on the host. A plugin that takes no groups needs more.
constexpr double bytes_per_gemm = 130;
constexpr double bytes_per_block = 150;
constexpr double bytes_per_value = 2 * sizeof(double);

struct Need {
  std::size_t gemms = 0;
  std::size_t fills = 0;
  double bytes = 0;

  [[nodiscard]] bool is_one_batch() const { return gemms + fills <= sheaf::Batch::max_size; }
  [[nodiscard]] bool fits(double memory) const { return is_one_batch() && bytes <= memory; }
};

/// Leaves out the output, which takes a step for each gemm to count, if the rest already does not fit in `memory`.
Need need_of(const sparse::BlockLayout& input, double memory) {
  const auto bytes_of = [&](std::int64_t row, std::int64_t col) {
    const std::int64_t values = input.partition().size(row) * input.partition().size(col);
    return bytes_per_block + bytes_per_value * static_cast<double>(values);
  };
  Need need;
  for (const sparse::Block& a : input.blocks()) {
    need.gemms += input.row(a.col).size();
    need.bytes += bytes_of(a.row, a.col);
  }
  need.bytes += bytes_per_gemm * static_cast<double>(need.gemms);
  if (!need.fits(memory)) return need;
  for (const std::int64_t row : input.rows()) {
    for (const std::int64_t col : output_columns(input, row)) {
      ++need.fills;
      need.bytes += bytes_of(row, col);
    }
  }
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
  const std::string cause =
      !need.is_one_batch()
          ? fmt::format("a batch holds at most {} items, with a fill for each output block", sheaf::Batch::max_size)
          : fmt::format("they need {:.1f} GB of memory or more, and there is {:.1f} GB",
                        std::ceil(need.bytes / 1e8) / 10, std::floor(memory / 1e8) / 10);
  throw std::runtime_error(
      fmt::format("the square takes {} gemms, but {}; {}", need.gemms, cause, remedy(matrix, memory)));
}

}  // namespace blocksparse
