// Some blocks of a matrix on one rank: its own, or those that have come to it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/block_sparse.hpp"
#include "sparse/partition.hpp"

namespace sheaf::detail::sparse {

using Numbers = std::vector<std::uint32_t>;

/// Block rows and block columns, each from the first up to, but not including, the end.
struct Area {
  std::uint32_t first_row = 0;
  std::uint32_t end_row = UINT32_MAX;
  std::uint32_t first_col = 0;
  std::uint32_t end_col = UINT32_MAX;
};

/// Compressed rows. A block's *number* is its place in `cols`.
struct Pattern {
  Numbers starts;  ///< For each block row of the whole matrix, and then the end.
  Numbers cols;    ///< They ascend in each row.

  [[nodiscard]] std::uint32_t row_count() const { return static_cast<std::uint32_t>(starts.size() - 1); }
  [[nodiscard]] std::uint32_t size() const { return starts.back(); }
  [[nodiscard]] std::span<const std::uint32_t> row(std::uint32_t row) const {
    return {cols.data() + starts[row], cols.data() + starts[row + 1]};
  }
  /// The number of the row's first block in this column or a later one.
  [[nodiscard]] std::uint32_t first_from(std::uint32_t in_row, std::uint32_t col) const {
    const auto all = row(in_row);
    return starts[in_row] + static_cast<std::uint32_t>(std::ranges::lower_bound(all, col) - all.begin());
  }
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint32_t row, std::uint32_t col) const;

  /// Calls `visit(row, col, number)` for each block of the area, in order.
  void for_each(const auto& visit, const Area& area = {}) const {
    for (std::uint32_t i = area.first_row; i < std::min(area.end_row, row_count()); ++i) {
      std::uint32_t number = area.first_col == 0 ? starts[i] : first_from(i, area.first_col);
      for (; number < starts[i + 1] && cols[number] < area.end_col; ++number) visit(i, cols[number], number);
    }
  }
};

/// The blocks of both.
Pattern united(const Pattern& x, const Pattern& y);
/// The number in `whole` of each block of `part`, all of which it has.
Numbers numbers_within(const Pattern& whole, const Pattern& part);

/// What is known of a block without its values.
struct Label {
  std::uint32_t row = 0;
  std::uint32_t col = 0;
  double norm = 0;
};

struct Piece {
  Frame frame;
  std::shared_ptr<const Pattern> pattern;
  Matrices blocks;  ///< By number. Empty where only the pattern is wanted.
  /// Of each block, which is packed. A block keeps it wherever it goes, since an op's bits may depend on strides.
  Layout layout = Layout::row_major;
  std::vector<double> norms{};  ///< By number. Only a product's operands have them, and only for a filter.

  [[nodiscard]] std::uint32_t size() const { return pattern->size(); }
};

/// Refuses what a set cannot hold, and what would not fit this rank's share of the host's memory.
class Room {
 public:
  explicit Room(const Frame& frame);
  void require(double blocks, double elements) const;

 private:
  double bytes_per_element_ = 0;
  double free_bytes_;
};

/// The sizes of some blocks, for a set in which they lie one after another.
class Shapes {
 public:
  Shapes(const Frame& frame, const Pattern& pattern);
  Shapes(const Frame& frame, std::span<const Label> labels);

  [[nodiscard]] SetShape packed(Layout layout) const { return {.rows = heights_, .cols = widths_, .layout = layout}; }
  /// Such a set, in a new buffer whose contents are unspecified.
  [[nodiscard]] Matrices allocate(const Frame& frame, Layout layout) const;

 private:
  std::vector<std::int32_t> heights_;
  std::vector<std::int32_t> widths_;
};

/// Its values are unspecified.
Piece new_piece(const Frame& frame, Pattern pattern, Layout layout = Layout::row_major);

/// Sorts blocks that come in any order. Those in one place stay, in their order. `blocks` may be an empty handle.
Piece sorted_piece(const Frame& frame, std::span<const Label> labels, const Matrices& blocks, Layout layout,
                   bool with_norms = false);

// These three share the piece's values.
Piece transposed_view(const Piece& piece);
/// Conjugate only what has been delivered. Otherwise the blocks that travel would arrive as conjugated copies and the
/// others would not, and an op's bits could depend on the ranks.
Piece conjugated_if(bool conjugates, Piece piece);
/// The blocks for which `keep(row, col, number)`.
Piece part_of(const Piece& piece, const std::function<bool(std::uint32_t, std::uint32_t, std::uint32_t)>& keep);

Piece copy_of(const Piece& piece, Layout layout);

/// The members from `first` up to `end`.
Matrices stretch_of(const Matrices& set, std::uint32_t first, std::uint32_t end);

/// Runs ops on sets as one batch.
void run(const Frame& frame, const auto&... ops) {
  Batch batch;
  (batch.add(ops), ...);
  frame.backend().executor().run(batch);
}

/// The type of a complex type's parts, or the type itself if it is real.
constexpr DataType part_type(DataType type) {
  if (!is_complex(type)) return type;
  return type == DataType::complex64 ? DataType::f32 : DataType::f64;
}

/// The Frobenius norm of each block.
std::vector<double> norms_of(const Piece& piece);

/// As BlockSparse::read_blocks.
void read_on_host(const Piece& piece, const std::function<void(const HostBlock&)>& visit);

/// Calls `visit(row, col, real, imaginary)` for each element that is not 0.
void for_each_entry(const HostBlock& block, bool complex, const auto& visit) {
  const double* value = block.values.data();
  for (std::int64_t i = 0; i < block.rows; ++i) {
    for (std::int64_t j = 0; j < block.cols; ++j) {
      const double real = *value++;
      const double imaginary = complex ? *value++ : 0;
      if (real != 0 || imaginary != 0) visit(block.first_row + i, block.first_col + j, real, imaginary);
    }
  }
}

}  // namespace sheaf::detail::sparse
