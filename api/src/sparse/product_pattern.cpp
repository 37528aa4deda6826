// Which blocks a product has.
#include <bit>
#include <utility>

#include "sparse/local_product.hpp"

namespace sheaf::detail::sparse {
namespace {

/// Block columns, as bits. Taking them out costs time only for the words that hold some.
class ColumnSet {
 public:
  explicit ColumnSet(std::uint32_t columns) : words_(columns / 64 + 1) {}

  void add(std::uint32_t col) {
    std::uint64_t& word = words_[col / 64];
    if (word == 0) used_.push_back(col / 64);
    word |= std::uint64_t{1} << (col % 64);
  }

  /// Appends them in ascending order, and leaves the set empty.
  void move_to(Numbers& cols) {
    std::ranges::sort(used_);
    for (const std::uint32_t place : used_) {
      for (std::uint64_t word = std::exchange(words_[place], 0); word != 0; word &= word - 1)
        cols.push_back(64 * place + std::countr_zero(word));
    }
    used_.clear();
  }

 private:
  std::vector<std::uint64_t> words_;
  Numbers used_;
};

double width_of(std::span<const std::uint32_t> cols, const Partition& partition) {
  std::int64_t width = 0;
  for (const std::uint32_t col : cols) width += partition.size(col);
  return static_cast<double>(width);
}

/// Without a filter, a row of the product holds each row of b that it meets. That refuses most products that are far
/// too large, in much less time than finding their pattern takes.
void require_room_for_widest(const Piece& a, const Piece& b, const Room& room) {
  std::vector<double> widths(b.pattern->row_count());
  for (std::uint32_t k = 0; k < widths.size(); ++k) widths[k] = width_of(b.pattern->row(k), *b.frame.cols);
  double blocks = 0;
  double elements = 0;
  for (std::uint32_t row = 0; row < a.pattern->row_count(); ++row) {
    std::size_t most = 0;
    double widest = 0;
    for (const std::uint32_t k : a.pattern->row(row)) {
      most = std::max(most, b.pattern->row(k).size());
      widest = std::max(widest, widths[k]);
    }
    blocks += static_cast<double>(most);
    elements += static_cast<double>(a.frame.rows->size(row)) * widest;
  }
  room.require(blocks, elements);
}

/// Returns the number of the row's gemms.
std::uint64_t add_columns(const Factors& factors, std::uint32_t row, ColumnSet& columns) {
  const Pattern& a = *factors.a.pattern;
  const Pattern& b = *factors.b.pattern;
  std::uint64_t gemms = 0;
  const bool filters = !factors.limits.empty();
  for (std::uint32_t p = a.starts[row]; p < a.starts[row + 1]; ++p) {
    for (std::uint32_t q = b.starts[a.cols[p]], end = b.starts[a.cols[p] + 1]; q < end; ++q) {
      if (filters && factors.skips(row, p, q)) continue;
      columns.add(b.cols[q]);
      ++gemms;
    }
  }
  return gemms;
}

}  // namespace

Pattern widened(const Pattern& pattern, const Factors& factors, double& gemms) {
  const Room room(factors.a.frame);
  if (factors.limits.empty()) require_room_for_widest(factors.a, factors.b, room);

  const Partition& cols = *factors.b.frame.cols;
  Pattern wide{{0}, {}};
  ColumnSet columns(cols.count());
  double elements = 0;
  for (std::uint32_t row = 0; row < pattern.row_count(); ++row) {
    if (factors.a.pattern->row(row).empty()) {
      wide.cols.insert(wide.cols.end(), pattern.row(row).begin(), pattern.row(row).end());
    } else {
      for (const std::uint32_t col : pattern.row(row)) columns.add(col);
      gemms += static_cast<double>(add_columns(factors, row, columns));
      columns.move_to(wide.cols);
      const double width = width_of(std::span(wide.cols).subspan(wide.starts.back()), cols);
      elements += static_cast<double>(factors.a.frame.rows->size(row)) * width;
      room.require(static_cast<double>(wide.cols.size()), elements);
    }
    wide.starts.push_back(static_cast<std::uint32_t>(wide.cols.size()));
  }
  return wide;
}

}  // namespace sheaf::detail::sparse
