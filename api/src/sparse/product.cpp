// The product of two matrices: its pattern, its values, and then its filter.
#include <chrono>
#include <utility>

#include "sparse/matrix.hpp"
#include "sparse/panels.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

/// The product's operands, checked and transposed.
std::pair<Piece, Piece> operands_of(const BlockSparse& a, const BlockSparse& b, const ProductOptions& options,
                                    std::uint64_t c_serial) {
  require_alike("multiply", piece_of(a).frame, "a", piece_of(b).frame, "b");
  require_coefficients("multiply", piece_of(a).frame, options);
  require_threshold("multiply", options.filter);
  enter("multiply", a, state_of(b).serial, c_serial, options.alpha, options.beta, options.transpose_a,
        options.transpose_b, options.conjugate_a, options.conjugate_b, options.filter, options.retain_sparsity);
  Piece x = options.transpose_a ? transposed_view(piece_of(a)) : piece_of(a);
  Piece y = options.transpose_b ? transposed_view(piece_of(b)) : piece_of(b);
  require_equal("multiply", *x.frame.cols, options.transpose_a ? "the rows of a" : "the columns of a", *y.frame.rows,
                options.transpose_b ? "the columns of b" : "the rows of b");
  return {std::move(x), std::move(y)};
}

/// In a new buffer. `old` is the matrix to add to, if there is one.
Piece new_product(const Frame& frame, const Piece* old, const std::pair<Piece, Piece>& pieces,
                  const ProductOptions& options, ProductStats& stats) {
  Pattern pattern = old != nullptr ? *old->pattern : Pattern{Numbers(frame.rows->count() + 1), {}};
  const Layout layout = old != nullptr ? old->layout : Layout::row_major;
  const bool adds = old != nullptr && (options.beta != 0 || options.alpha == 0);
  const auto start = [&] {
    return adds ? spread(*old, options.beta, std::move(pattern)) : new_piece(frame, std::move(pattern), layout);
  };
  if (options.alpha == 0) return start();

  const auto began = std::chrono::steady_clock::now();
  Panels panels(pieces.first, pieces.second, options, layout);
  pattern = panels.widened(std::move(pattern));
  stats.pattern_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  Piece c = start();
  panels.add_to({c, adds, stats});
  return c;
}

void product_in_place(const Piece& c, std::pair<Piece, Piece> pieces, const ProductOptions& options,
                      ProductStats& stats) {
  for (Piece* operand : {&pieces.first, &pieces.second}) {
    if (share_memory(operand->blocks.buffer(), c.blocks.buffer())) *operand = copy_of(*operand, operand->layout);
  }
  const Panels panels(std::move(pieces.first), std::move(pieces.second), options, c.layout);
  Batch scaling;
  append_scaling(scaling, c.blocks, options.beta);
  c.frame.grid->together([&] {
    if (c.blocks.buffer().is_constant()) fail(ErrorCode::invalid_argument, "multiply: the buffer of c is read-only");
  });
  c.frame.backend().executor().run(scaling);
  if (options.alpha != 0) panels.add_to({c, true, stats});
}

/// If `result` has the blocks of `old`, this copies it back to them, and makes it stand for them. Then the sets and
/// buffers that the program holds are still the matrix.
Plan plan_to_return(Piece& result, const Piece& old) {
  Batch batch;
  const bool is_alike = result.pattern->starts == old.pattern->starts && result.pattern->cols == old.pattern->cols;
  if (is_alike && !old.blocks.buffer().is_constant()) {
    batch.add(each::Copy{.from = result.blocks, .to = old.blocks});
    result = old;
  }
  return old.frame.backend().executor().prepare(batch);
}

}  // namespace
}  // namespace detail::sparse

namespace sparse = detail::sparse;

BlockSparse multiply(const BlockSparse& a, const BlockSparse& b, const ProductOptions& options) {
  ProductStats stats;
  BlockSparse product = sparse::new_matrix(sparse::grid_of({&a, &b}), [&] {
    if (options.retain_sparsity)
      detail::fail(ErrorCode::invalid_argument,
                   "multiply: retain_sparsity needs a matrix to add into; use multiply_into");
    const auto pieces = sparse::operands_of(a, b, options, 0);
    sparse::Frame frame = pieces.first.frame;
    frame.cols = pieces.second.frame.cols;
    return sparse::filtered(sparse::new_product(frame, nullptr, pieces, options, stats), options.filter, true);
  });
  if (options.stats != nullptr) *options.stats = stats;
  return product;
}

void multiply_into(const BlockSparse& c, const BlockSparse& a, const BlockSparse& b, const ProductOptions& options) {
  ProductStats stats;
  detail::GridState& grid = sparse::grid_of({&c, &a, &b});
  sparse::Piece result = grid.together([&] {
    const sparse::Piece& old = sparse::piece_of(c);
    sparse::require_alike("multiply", old.frame, "c", sparse::piece_of(a).frame, "a");
    const auto pieces = sparse::operands_of(a, b, options, sparse::state_of(c).serial);
    sparse::require_equal("multiply", *old.frame.rows, "the rows of c", *pieces.first.frame.rows,
                          options.transpose_a ? "the columns of a" : "the rows of a");
    sparse::require_equal("multiply", *old.frame.cols, "the columns of c", *pieces.second.frame.cols,
                          options.transpose_b ? "the rows of b" : "the columns of b");
    if (!options.retain_sparsity)
      return sparse::filtered(sparse::new_product(old.frame, &old, pieces, options, stats), options.filter, true);
    sparse::product_in_place(old, pieces, options, stats);
    return sparse::filtered(old, options.filter, false);
  });
  if (!options.retain_sparsity) {
    const Plan plan = grid.together([&] { return sparse::plan_to_return(result, sparse::piece_of(c)); });
    grid.together([&] { plan.run(); });  // No rank writes unless all can.
  }
  sparse::state_of(c).piece = std::move(result);
  if (options.stats != nullptr) *options.stats = stats;
}

}  // namespace sheaf
