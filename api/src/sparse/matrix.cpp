// Sums, scaling and filtering, and the steps that other calls share with them.
#include "sparse/matrix.hpp"

#include <utility>

namespace sheaf {
namespace detail::sparse {

void require_alike(std::string_view call, const Frame& x, std::string_view x_name, const Frame& y,
                   std::string_view y_name) {
  const bool one_backend = x.grid->is_alone() && y.grid->is_alone() && x.backend() == y.backend();
  if (x.grid != y.grid && !one_backend)
    fail(ErrorCode::invalid_argument, "{}: {} and {} are on different grids or backends", call, x_name, y_name);
  if (x.type != y.type) {
    fail(ErrorCode::invalid_argument, "{}: {} is {} but {} is {}; they must have one type", call, x_name,
         name_of(x.type), y_name, name_of(y.type));
  }
}

void require_threshold(std::string_view call, double threshold) {
  if (!(threshold >= 0))
    fail(ErrorCode::invalid_argument, "{}: the filter is {}; it must be 0 or more", call, threshold);
}

Piece filtered(const Piece& piece, double threshold, bool may_move) {
  if (threshold == 0) return piece;
  const std::vector<double> norms = norms_of(piece);
  std::int64_t elements = 0;
  const Piece kept = part_of(piece, [&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
    if (norms[number] < threshold) return false;
    elements += piece.frame.elements_of(row, col);
    return true;
  });
  const bool wastes = kept.size() < piece.size() && piece.blocks.buffer().length() > elements + elements / 2;
  return may_move && wastes ? copy_of(kept, kept.layout) : kept;
}

Piece spread(const Piece& piece, RealOrComplex factor, Pattern pattern) {
  Piece wide = new_piece(piece.frame, std::move(pattern), piece.layout);
  const Matrices places = wide.blocks.select(numbers_within(*wide.pattern, *piece.pattern));
  run(piece.frame, each::Fill{.x = wide.blocks}, each::Axpy{.x = piece.blocks, .y = places, .alpha = factor});
  return wide;
}

void append_scaling(Batch& batch, const Matrices& set, RealOrComplex factor) {
  if (factor == 0) {
    batch.add(each::Fill{.x = set});
  } else if (factor != 1) {
    batch.add(each::Scale{.x = set, .alpha = factor});
  }
}

bool share_memory(const DataBuffer& x, const DataBuffer& y) {
  if (x.length() == 0 || y.length() == 0) return false;
  return x.address() < y.address() + y.size_bytes() && y.address() < x.address() + x.size_bytes();
}

Pattern own_diagonal(const Frame& frame) {
  Pattern diagonal{{0}, {}};
  for (std::uint32_t row = 0; row < frame.rows->count(); ++row) {
    if (frame.owner(row, row) == frame.grid->rank()) diagonal.cols.push_back(row);
    diagonal.starts.push_back(static_cast<std::uint32_t>(diagonal.cols.size()));
  }
  return diagonal;
}

Matrices diagonals_of(const Piece& piece) {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> offsets;
  std::vector<std::int64_t> strides;
  for (std::uint32_t row = 0; row < piece.pattern->row_count(); ++row) {
    const std::optional<std::uint32_t> number = piece.pattern->find(row, row);
    if (!number) continue;
    const Matrix block = piece.blocks[*number];
    sizes.push_back(block.rows());
    offsets.push_back(block.offset());
    strides.push_back(block.rows() + 1);
  }
  return piece.blocks.buffer().matrices({.rows = sizes, .offsets = offsets, .row_strides = strides, .col_strides = 1});
}

Matrices ones_for_diagonals(const Piece& piece) {
  std::vector<std::int32_t> sizes;
  for (std::uint32_t row = 0; row < piece.pattern->row_count(); ++row) {
    if (piece.pattern->find(row, row)) sizes.push_back(piece.frame.rows->sizes()[row]);
  }
  const DataBuffer one = piece.frame.backend().allocate(piece.frame.type, 1);
  one.fill(1);
  return one.matrices({.rows = sizes, .offsets = 0, .row_strides = 0, .col_strides = 0});
}

}  // namespace detail::sparse

namespace sparse = detail::sparse;

BlockSparse add(const BlockSparse& a, const BlockSparse& b, const SumOptions& options) {
  return sparse::new_matrix(sparse::grid_of({&a, &b}), [&] {
    const sparse::Piece& y = sparse::piece_of(b);
    sparse::require_alike("add", sparse::piece_of(a).frame, "a", y.frame, "b");
    const sparse::Piece& x = sparse::enter("add", a, sparse::state_of(b).serial, options.alpha, options.beta);
    sparse::require_coefficients("add", x.frame, options);
    sparse::require_equal("add", *x.frame.rows, "the rows of a", *y.frame.rows, "the rows of b");
    sparse::require_equal("add", *x.frame.cols, "the columns of a", *y.frame.cols, "the columns of b");

    sparse::Piece sum = sparse::spread(x, options.alpha, sparse::united(*x.pattern, *y.pattern));
    const Matrices places = sum.blocks.select(sparse::numbers_within(*sum.pattern, *y.pattern));
    sparse::run(sum.frame, each::Axpy{.x = y.blocks, .y = places, .alpha = options.beta});
    return sum;
  });
}

void BlockSparse::scale(RealOrComplex alpha) const {
  detail::GridState& grid = sparse::grid_of({this});
  const Plan plan = grid.together([&] {
    const sparse::Piece& piece = sparse::enter("scale", *this, alpha);
    piece.frame.require_coefficient("scale", "alpha", alpha);
    Batch batch;
    batch.add(each::Scale{.x = piece.blocks, .alpha = alpha});
    return grid.backend().executor().prepare(batch);
  });
  grid.together([&] { plan.run(); });  // No rank writes unless all can.
}

void BlockSparse::add_to_diagonal(RealOrComplex value) const {
  detail::GridState& grid = sparse::grid_of({this});
  sparse::Piece piece;
  const Plan plan = grid.together([&] {
    piece = sparse::enter("add_to_diagonal", *this, value);
    const sparse::Frame frame = piece.frame;
    frame.require_coefficient("add_to_diagonal", "the value", value);
    frame.require_diagonal("add_to_diagonal");
    sparse::Pattern pattern = sparse::united(*piece.pattern, sparse::own_diagonal(frame));
    if (pattern.size() != piece.size()) {
      // A copy in the same layout has the bits that a rank with no block to add keeps.
      const sparse::Piece wide = sparse::new_piece(frame, std::move(pattern), piece.layout);
      const Matrices places = wide.blocks.select(sparse::numbers_within(*wide.pattern, *piece.pattern));
      sparse::run(frame, each::Fill{.x = wide.blocks}, each::Copy{.from = piece.blocks, .to = places});
      piece = wide;
    }
    Batch batch;
    batch.add(each::Axpy{.x = sparse::ones_for_diagonals(piece), .y = sparse::diagonals_of(piece), .alpha = value});
    return grid.backend().executor().prepare(batch);
  });
  grid.together([&] { plan.run(); });  // No rank writes unless all can.
  state_->piece = std::move(piece);
}

void BlockSparse::filter(double threshold) const {
  sparse::Piece kept = sparse::grid_of({this}).together([&] {
    const sparse::Piece& piece = sparse::enter("filter", *this, threshold);
    sparse::require_threshold("filter", threshold);
    return sparse::filtered(piece, threshold, /*may_move=*/true);
  });
  state_->piece = std::move(kept);
}

}  // namespace sheaf
