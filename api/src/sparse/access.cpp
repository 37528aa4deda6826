// Looking into a BlockSparse, and copying parts of it out.
#include "sparse/delivery.hpp"
#include "sparse/matrix.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

DataBuffer dense_zeros(const Frame& frame, std::int64_t rows, std::int64_t cols) {
  const double elements = static_cast<double>(rows) * static_cast<double>(cols);
  Room(frame).require(0, elements);
  if (elements > 0x1p62) fail(ErrorCode::out_of_memory, "a dense matrix of {} x {} is too large", rows, cols);
  return frame.backend().zeros(frame.type, rows * cols);
}

DataBuffer dense_copy(const Piece& piece) {
  const Frame& frame = piece.frame;
  const std::int64_t width = frame.cols->length();
  DataBuffer dense = dense_zeros(frame, frame.rows->length(), width);
  std::vector<std::int64_t> offsets;
  piece.pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t) {
    offsets.push_back(frame.rows->start(row) * width + frame.cols->start(col));
  });
  const Shapes shapes(frame, *piece.pattern);
  SetShape places = shapes.packed(Layout::row_major);
  places.offsets = offsets;
  places.row_strides = width;
  places.col_strides = 1;

  Batch batch(Ordering::unordered);  // The places interleave, but do not overlap.
  batch.add(each::Copy{.from = piece.blocks, .to = dense.matrices(places)});
  frame.backend().executor().run(batch);
  return dense;
}

}  // namespace
}  // namespace detail::sparse

namespace sparse = detail::sparse;

Grid BlockSparse::grid() const { return detail::Access::make<Grid>(sparse::piece_of(*this).frame.grid); }
DataType BlockSparse::type() const { return sparse::piece_of(*this).frame.type; }
std::int64_t BlockSparse::rows() const { return sparse::piece_of(*this).frame.rows->length(); }
std::int64_t BlockSparse::cols() const { return sparse::piece_of(*this).frame.cols->length(); }
std::span<const std::int32_t> BlockSparse::row_blocks() const { return sparse::piece_of(*this).frame.rows->sizes(); }
std::span<const std::int32_t> BlockSparse::col_blocks() const { return sparse::piece_of(*this).frame.cols->sizes(); }
Matrices BlockSparse::blocks() const { return sparse::piece_of(*this).blocks; }

int BlockSparse::owner(std::int64_t block_row, std::int64_t block_col) const {
  const sparse::Frame& frame = sparse::piece_of(*this).frame;
  frame.require_block(block_row, block_col);
  return frame.owner(block_row, block_col);
}

BlockPattern BlockSparse::pattern() const {
  BlockPattern places;
  sparse::piece_of(*this).pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t) {
    places.rows.push_back(static_cast<std::int32_t>(row));
    places.cols.push_back(static_cast<std::int32_t>(col));
  });
  return places;
}

void BlockSparse::read_blocks(const std::function<void(const HostBlock&)>& visit) const {
  const sparse::Piece piece = sparse::piece_of(*this);  // `visit` may change the matrix
  sparse::read_on_host(piece, visit);
}

Entries BlockSparse::entries() const {
  const bool complex = is_complex(type());
  Entries all;
  read_blocks([&](const HostBlock& block) {
    sparse::for_each_entry(block, complex, [&](std::int64_t row, std::int64_t col, double real, double imaginary) {
      all.rows.push_back(row);
      all.cols.push_back(col);
      all.values.push_back(real);
      if (complex) all.imaginary.push_back(imaginary);
    });
  });
  return all;
}

DataBuffer BlockSparse::block(std::int64_t block_row, std::int64_t block_col) const {
  return sparse::grid_of({this}).together([&] {
    const sparse::Piece& piece = sparse::enter("block", *this, block_row, block_col);
    const sparse::Frame& frame = piece.frame;
    frame.require_block(block_row, block_col);
    const auto row = static_cast<std::uint32_t>(block_row);
    const auto col = static_cast<std::uint32_t>(block_col);
    DataBuffer copy = sparse::dense_zeros(frame, frame.rows->size(row), frame.cols->size(col));
    const sparse::Piece near =
        frame.grid->is_alone() ? piece : sparse::delivered(piece, sparse::to_everyone(), {row, row + 1, col, col + 1});
    if (const auto number = near.pattern->find(row, col))
      sparse::run(frame,
                  Copy{.from = near.blocks[*number], .to = copy.matrix(frame.rows->size(row), frame.cols->size(col))});
    return copy;
  });
}

DataBuffer BlockSparse::to_dense() const {
  return sparse::grid_of({this}).together(
      [&] { return sparse::dense_copy(sparse::delivered(sparse::enter("to_dense", *this), sparse::to_everyone())); });
}

Matrices BlockSparse::diagonal_blocks() const {
  return sparse::grid_of({this}).together([&] {
    const sparse::Piece& piece = sparse::enter("diagonal_blocks", *this);
    const sparse::Frame& frame = piece.frame;
    frame.require_diagonal("diagonal_blocks");
    const auto on_diagonal = [](std::uint32_t row, std::uint32_t col, std::uint32_t) { return row == col; };
    const sparse::Piece stored = sparse::delivered(sparse::part_of(piece, on_diagonal), sparse::to_everyone());
    Matrices all = frame.backend().matrices(frame.type, {.rows = frame.rows->sizes(), .cols = frame.rows->sizes()});
    sparse::run(frame, each::Copy{.from = stored.blocks, .to = all.select(stored.pattern->cols)});
    return all;
  });
}

}  // namespace sheaf
