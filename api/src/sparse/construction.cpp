// The ways to make a BlockSparse.
#include <utility>

#include "sparse/assembly.hpp"
#include "sparse/delivery.hpp"
#include "sparse/matrix.hpp"
#include "support/convert.hpp"
#include "support/overlap.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

void require_length(std::string_view call, std::size_t count, std::string_view counted, std::size_t length,
                    std::string_view name) {
  if (length == count) return;
  fail(ErrorCode::invalid_argument, "{}: {} has length {} but {} has length {}; they must be equal", call, counted,
       count, name, length);
}

Piece piece_of_entries(const Frame& frame, const Entries& entries) {
  const std::size_t count = entries.rows.size();
  require_length("from_entries", count, "rows", entries.cols.size(), "cols");
  require_length("from_entries", count, "rows", entries.values.size(), "values");
  if (!entries.imaginary.empty()) {
    require_length("from_entries", count, "rows", entries.imaginary.size(), "imaginary");
    check_convertible(DataType::complex128, frame.type);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t row = entries.rows[i];
    const std::int64_t col = entries.cols[i];
    if (row >= 0 && row < frame.rows->length() && col >= 0 && col < frame.cols->length()) continue;
    fail(ErrorCode::out_of_range,
         "from_entries: entry {} is at ({}, {}), outside the matrix of {} x {}, counted from 0", i, row, col,
         frame.rows->length(), frame.cols->length());
  }
  if (frame.grid->is_alone()) return assembled(frame, entries);
  Entries own;
  send_entries(frame, entries, own);
  return assembled(frame, own);
}

Entries entries_of(const Integers& rows, const Integers& cols, const HostElements& values) {
  Entries entries{numbers_of(rows, "rows"), numbers_of(cols, "cols"), std::vector<double>(values.length)};
  if (!is_complex(values.type)) {
    convert(values.type, values.data, DataType::f64, entries.values.data(), values.length);
  } else if (values.length != 0) {
    const DataType part = part_type(values.type);
    const auto* bytes = static_cast<const std::byte*>(values.data);
    entries.imaginary.resize(values.length);
    convert(part, bytes, 2, DataType::f64, entries.values.data(), 1, values.length);
    convert(part, bytes + size_of(part), 2, DataType::f64, entries.imaginary.data(), 1, values.length);
  }
  return entries;
}

std::vector<Label> labels_of(std::string_view call, const Frame& frame, const Integers& block_rows,
                             const Integers& block_cols) {
  require_length(call, block_rows.size(), "block_rows", block_cols.size(), "block_cols");
  const std::vector<std::int64_t> rows = numbers_of(block_rows, "block_rows");
  const std::vector<std::int64_t> cols = numbers_of(block_cols, "block_cols");
  std::vector<Label> labels(rows.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    frame.require_block(rows[i], cols[i]);
    labels[i] = {static_cast<std::uint32_t>(rows[i]), static_cast<std::uint32_t>(cols[i])};
  }
  return labels;
}

Frame frame_for(std::string_view call, const Grid& grid, const BlockSizes& sizes, const DataBuffer& values) {
  if (values.backend() == grid.backend()) return make_frame(call, grid, values.type(), sizes);
  fail(ErrorCode::invalid_argument, "{}: the blocks are on another backend than the grid's", call);
}

void require_sizes(const Frame& frame, std::span<const Label> labels, const Matrices& blocks) {
  require_length("from_blocks", labels.size(), "block_rows", blocks.size(), "blocks");
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto [row, col, norm] = labels[i];
    const Matrix block = blocks[i];
    if (block.rows() == frame.rows->size(row) && block.cols() == frame.cols->size(col)) continue;
    fail(ErrorCode::invalid_argument, "from_blocks: member {} is {} x {}, but block ({}, {}) is {} x {}", i,
         block.rows(), block.cols(), row, col, frame.rows->size(row), frame.cols->size(col));
  }
}

/// True if an earlier block of the piece is in the same place.
bool repeats(const Pattern& pattern, std::uint32_t row, std::uint32_t number) {
  return number != pattern.starts[row] && pattern.cols[number] == pattern.cols[number - 1];
}

Piece with_duplicates_added(const Piece& piece) {
  Numbers duplicates;
  Numbers targets;
  const auto is_first = [&](std::uint32_t row, std::uint32_t, std::uint32_t number) {
    if (!repeats(*piece.pattern, row, number)) return true;
    duplicates.push_back(number);
    targets.push_back(number - duplicates.size());
    return false;
  };
  Piece sums = copy_of(part_of(piece, is_first), Layout::row_major);
  if (duplicates.empty()) return sums;
  run(piece.frame, each::Axpy{.x = piece.blocks.select(duplicates), .y = sums.blocks.select(targets)});
  return sums;
}

void require_own_and_apart(const Piece& piece) {
  std::vector<Interval> ranges;
  piece.pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
    if (repeats(*piece.pattern, row, number))
      fail(ErrorCode::invalid_argument, "from_pattern: block ({}, {}) is given twice", row, col);
    if (const int owner = piece.frame.owner(row, col); owner != piece.frame.grid->rank())
      fail(ErrorCode::invalid_argument, "from_pattern: block ({}, {}) belongs to rank {}", row, col, owner);
    const Matrix block = piece.blocks[number];
    const auto first = static_cast<std::uint64_t>(block.offset());
    if (const std::uint64_t elements = block.rows() * block.cols()) ranges.push_back({first, first + elements});
  });
  if (!are_apart(std::move(ranges)))
    fail(ErrorCode::invalid_argument, "from_pattern: the blocks overlap in the buffer");
}

BlockSparse plain_copy(std::string_view call, const BlockSparse& matrix, bool conjugates) {
  return new_matrix(grid_of({&matrix}), [&] {
    const Piece& piece = enter(call, matrix);
    return copy_of(conjugated_if(conjugates, piece), piece.layout);
  });
}

BlockSparse transposed_copy(std::string_view call, const BlockSparse& matrix, bool conjugates) {
  return new_matrix(grid_of({&matrix}), [&] {
    const Piece view = transposed_view(enter(call, matrix));
    return copy_of(conjugated_if(conjugates, delivered(view, to_owners(view.frame))), Layout::row_major);
  });
}

}  // namespace
}  // namespace detail::sparse

namespace sparse = detail::sparse;

BlockSparse BlockSparse::zeros(const Grid& grid, DataType type, const BlockSizes& sizes) {
  return from_entries(grid, type, sizes, {});
}

BlockSparse BlockSparse::identity(const Grid& grid, DataType type, const Integers& sizes) {
  return sparse::new_matrix(detail::state_of(grid), [&] {
    const sparse::Frame frame = sparse::make_frame("identity", grid, type, {sizes, sizes});
    sparse::Piece piece = sparse::new_piece(frame, sparse::own_diagonal(frame));
    piece.blocks.buffer().fill(0);
    sparse::run(frame, each::Copy{.from = sparse::ones_for_diagonals(piece), .to = sparse::diagonals_of(piece)});
    return piece;
  });
}

BlockSparse BlockSparse::from_entries(const Grid& grid, DataType type, const BlockSizes& sizes,
                                      const Entries& entries) {
  return sparse::new_matrix(detail::state_of(grid), [&] {
    return sparse::piece_of_entries(sparse::make_frame("from_entries", grid, type, sizes), entries);
  });
}

BlockSparse BlockSparse::from_elements(const Grid& grid, const BlockSizes& sizes, const Integers& rows,
                                       const Integers& cols, detail::HostElements values) {
  return sparse::new_matrix(detail::state_of(grid), [&] {
    const sparse::Frame frame = sparse::make_frame("from_entries", grid, values.type, sizes);
    return sparse::piece_of_entries(frame, sparse::entries_of(rows, cols, values));
  });
}

BlockSparse BlockSparse::from_blocks(const Grid& grid, const BlockSizes& sizes, const Integers& block_rows,
                                     const Integers& block_cols, const Matrices& blocks) {
  return sparse::new_matrix(detail::state_of(grid), [&] {
    const sparse::Frame frame = sparse::frame_for("from_blocks", grid, sizes, blocks.buffer());
    const std::vector<sparse::Label> labels = sparse::labels_of("from_blocks", frame, block_rows, block_cols);
    sparse::require_sizes(frame, labels, blocks);
    const sparse::Piece given = sparse::sorted_piece(frame, labels, blocks, Layout::row_major);
    return sparse::with_duplicates_added(sparse::delivered(given, sparse::to_owners(frame)));
  });
}

BlockSparse BlockSparse::from_pattern(const Grid& grid, const BlockSizes& sizes, const Integers& block_rows,
                                      const Integers& block_cols, const DataBuffer& values,
                                      const BlockPlacement& placement) {
  return sparse::new_matrix(detail::state_of(grid), [&] {
    const sparse::Frame frame = sparse::frame_for("from_pattern", grid, sizes, values);
    frame.grid->require_same("from_pattern", placement.layout);
    const std::vector<sparse::Label> labels = sparse::labels_of("from_pattern", frame, block_rows, block_cols);
    const sparse::Shapes shapes(frame, labels);
    SetShape shape = shapes.packed(placement.layout);
    shape.offsets = placement.offsets;
    sparse::Piece piece = sparse::sorted_piece(frame, labels, values.matrices(shape), placement.layout);
    sparse::require_own_and_apart(piece);
    return piece;
  });
}

BlockSparse BlockSparse::dup() const { return sparse::plain_copy("dup", *this, /*conjugates=*/false); }
BlockSparse BlockSparse::conjugated() const { return sparse::plain_copy("conjugated", *this, /*conjugates=*/true); }
BlockSparse BlockSparse::transposed() const {
  return sparse::transposed_copy("transposed", *this, /*conjugates=*/false);
}
BlockSparse BlockSparse::adjoint() const { return sparse::transposed_copy("adjoint", *this, /*conjugates=*/true); }

}  // namespace sheaf
