// The product of a block-sparse matrix with dense vectors or matrices.
#include <array>

#include "sparse/delivery.hpp"
#include "sparse/matrix.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

/// A dense matrix, cut into a part for each block row.
Matrices dense_parts(const DataBuffer& dense, const Partition& rows, std::int64_t cols, Layout layout) {
  if (layout == Layout::row_major || cols == 1) return dense.matrices({.rows = rows.sizes(), .cols = cols});
  std::vector<std::int64_t> starts(rows.count());
  for (std::uint32_t block = 0; block < rows.count(); ++block) starts[block] = rows.start(block);
  return dense.matrices(
      {.rows = rows.sizes(), .cols = cols, .offsets = starts, .row_strides = 1, .col_strides = rows.length()});
}

/// Checks x and y against op(a), and gives their number of columns.
std::int64_t dense_columns(const DataBuffer& y, const Frame& a, const DataBuffer& x) {
  for (const auto& [name, dense] : {std::pair{"x", &x}, {"y", &y}}) {
    if (dense->backend() != a.backend())
      fail(ErrorCode::invalid_argument, "multiply: {} is on another backend than a", name);
    if (dense->type() == a.type) continue;
    fail(ErrorCode::invalid_argument, "multiply: a is {} but {} is {}; they must have one type", name_of(a.type), name,
         name_of(dense->type()));
  }
  if (share_memory(x, y)) fail(ErrorCode::invalid_argument, "multiply: x and y overlap");
  const std::int64_t rows = a.rows->length();
  const std::int64_t inner = a.cols->length();
  const std::int64_t cols = inner != 0 ? x.length() / inner : y.length() / std::max<std::int64_t>(rows, 1);
  const auto holds = [&](const DataBuffer& dense, std::int64_t height) {
    return height == 0 ? dense.length() == 0 : dense.length() % height == 0 && dense.length() / height == cols;
  };
  if (holds(x, inner) && holds(y, rows)) return cols;
  fail(ErrorCode::invalid_argument,
       "multiply: op(a) is {} x {}, so x and y must have {} and {} elements for each of their columns; they have {} "
       "and {}",
       rows, inner, inner, rows, x.length(), y.length());
}

void append_dense(Batch& batch, const DataBuffer& y, const Piece& a, const DataBuffer& x,
                  const DenseProductOptions& options) {
  require_coefficients("multiply", a.frame, options);
  const std::int64_t cols = dense_columns(y, a.frame, x);
  Numbers rows;
  a.pattern->for_each([&](std::uint32_t row, std::uint32_t, std::uint32_t) { rows.push_back(row); });
  const Matrices sums = dense_parts(y, *a.frame.rows, cols, options.layout);
  const each::Gemm products{.a = conjugated_if(options.conjugate_a, a).blocks,
                            .b = dense_parts(x, *a.frame.cols, cols, options.layout).select(a.pattern->cols),
                            .c = sums.select(rows),
                            .alpha = options.alpha,
                            .beta = 1};
  append_scaling(batch, sums, options.beta);
  batch.add(products);
}

/// Each block row goes whole to one rank, which adds its products in order. Then all get its part of y.
void dense_product_on_grid(const DataBuffer& y, const Piece& a, const DataBuffer& x,
                           const DenseProductOptions& options) {
  const Frame& frame = a.frame;
  const std::int64_t cols = dense_columns(y, frame, x);
  frame.grid->require_same("multiply", cols);
  const auto rank_of = [&](std::uint32_t row, std::uint32_t) {
    return frame.rows->grid_row(row) * frame.grid->cols() + frame.rows->grid_col(row);
  };
  const DataBuffer sums = y.dup();
  Batch batch;
  append_dense(batch, sums, delivered(a, {rank_of, std::identity()}), x, options);
  frame.backend().executor().run(batch);

  Frame column = frame;
  column.cols = std::make_shared<const Partition>(std::array{cols}, "the columns of x", *frame.grid);
  std::vector<Label> labels(frame.rows->count());
  for (std::uint32_t row = 0; row < labels.size(); ++row) labels[row].row = row;
  const Piece all = sorted_piece(column, labels, dense_parts(sums, *frame.rows, cols, options.layout), options.layout);
  const auto is_own = [&](std::uint32_t row, std::uint32_t, std::uint32_t) {
    return rank_of(row, 0) == frame.grid->rank();
  };
  const Piece gathered = delivered(part_of(all, is_own), to_everyone());
  run(frame, each::Copy{.from = gathered.blocks, .to = dense_parts(y, *frame.rows, cols, options.layout)});
}

}  // namespace
}  // namespace detail::sparse

namespace sparse = detail::sparse;

void multiply_into(const DataBuffer& y, const BlockSparse& a, const DataBuffer& x, const DenseProductOptions& options) {
  detail::GridState& grid = sparse::grid_of({&a});
  grid.together([&] {
    const sparse::Piece& own = sparse::enter("multiply", a, options.alpha, options.beta, options.transpose_a,
                                             options.conjugate_a, options.layout);
    if (!grid.is_alone())
      return sparse::dense_product_on_grid(y, options.transpose_a ? sparse::transposed_view(own) : own, x, options);
    Batch batch;
    append_product(batch, y, a, x, options);
    grid.backend().executor().run(batch);
  });
}

void append_product(Batch& batch, const DataBuffer& y, const BlockSparse& a, const DataBuffer& x,
                    const DenseProductOptions& options) {
  const sparse::Piece& own = sparse::piece_of(a);
  if (!own.frame.grid->is_alone())
    detail::fail(ErrorCode::unsupported, "append_product: a batch runs on one rank; use multiply_into");
  sparse::append_dense(batch, y, options.transpose_a ? sparse::transposed_view(own) : own, x, options);
}

}  // namespace sheaf
