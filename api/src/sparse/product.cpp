// The product of two matrices on a grid, by SUMMA.
//
// A block of c stays with its owner, who adds all of its products. The inner index is cut into *panels*, which all
// ranks take in ascending order: a panel's blocks of a go to the grid's rows, and those of b to its columns. So no
// partial sum travels, and each block of c adds its products in the order that one rank would.
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>

#include "sparse/delivery.hpp"
#include "sparse/local_product.hpp"
#include "sparse/matrix.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

/// A panel's blocks, on their way.
struct Panel {
  Panel(const Piece& a_piece, const Piece& b_piece, std::uint32_t first, std::uint32_t end, bool with_norms)
      : a(a_piece, to_grid_rows(a_piece.frame), {.first_col = first, .end_col = end}, with_norms),
        b(b_piece, to_grid_cols(b_piece.frame), {.first_row = first, .end_row = end}, with_norms) {}

  Delivery a;
  Delivery b;
};

/// op(a) and op(b), with what all ranks must know of them.
class Operands {
 public:
  Operands(Piece a, Piece b, const ProductOptions& options) : a_(std::move(a)), b_(std::move(b)) {
    if (options.filter > 0) prepare_filter(options.filter / std::abs(options.alpha), options);
    if (!a_.frame.grid->is_alone()) cut_panels();
  }

  /// Calls `work(factors, meanwhile)` for each panel, while the next one travels.
  void for_each_panel(bool with_values, const auto& work) const {
    if (cuts_.empty()) return work(Factors{a_, b_, limits_}, [] {});
    Piece a = a_;
    Piece b = b_;
    if (!with_values) a.blocks = b.blocks = {};
    std::optional<Panel> next(std::in_place, a, b, cuts_[0], cuts_[1], !limits_.empty());
    for (std::size_t panel = 1; next; ++panel) {
      const Piece near_a = next->a.finish();
      const Piece near_b = next->b.finish();
      next.reset();
      if (panel + 1 < cuts_.size()) next.emplace(a, b, cuts_[panel], cuts_[panel + 1], !limits_.empty());
      work(Factors{near_a, near_b, limits_}, [&] {
        if (!next) return;
        next->a.advance();
        next->b.advance();
      });
    }
  }

 private:
  void prepare_filter(double filter, const ProductOptions& options) {
    a_.norms = norms_of(a_);
    const bool is_square = a_.pattern == b_.pattern && a_.blocks.buffer().same_underlying_data(b_.blocks.buffer()) &&
                           !options.transpose_a && !options.transpose_b;
    b_.norms = is_square ? a_.norms : norms_of(b_);
    std::vector<std::uint64_t> counts(a_.pattern->row_count());
    for (std::uint32_t row = 0; row < counts.size(); ++row) counts[row] = a_.pattern->row(row).size();
    a_.frame.grid->sum(counts);
    for (const std::uint64_t count : counts)
      limits_.push_back(filter / static_cast<double>(std::max<std::uint64_t>(count, 1)));
  }

  /// A rank gets 1/rows of a and 1/cols of b, and holds two panels at a time. With this many, they stay a fixed share
  /// of its own blocks on any grid.
  void cut_panels() {
    GridState& grid = *a_.frame.grid;
    std::vector<std::uint64_t> weights(b_.pattern->row_count());
    a_.pattern->for_each([&](std::uint32_t row, std::uint32_t k, std::uint32_t) {
      weights[k] += a_.frame.rows->size(row) * a_.frame.cols->size(k) + 1;
    });
    b_.pattern->for_each([&](std::uint32_t k, std::uint32_t col, std::uint32_t) {
      weights[k] += b_.frame.rows->size(k) * b_.frame.cols->size(col) + 1;
    });
    grid.sum(weights);
    cuts_ = cut_evenly(weights, (getenv("PAN") ? atoi(getenv("PAN")) : 3) * (grid.rows() + grid.cols()));
  }

  Piece a_;
  Piece b_;
  std::vector<double> limits_;
  Numbers cuts_;  // empty on one rank
};

/// The product's operands, checked and transposed.
std::pair<Piece, Piece> operands_of(const BlockSparse& a, const BlockSparse& b, const ProductOptions& options,
                                    std::uint64_t c_serial) {
  require_alike("multiply", piece_of(a).frame, "a", piece_of(b).frame, "b");
  require_threshold("multiply", options.filter);
  enter("multiply", a, state_of(b).serial, c_serial, options.alpha, options.beta, options.transpose_a,
        options.transpose_b, options.filter, options.retain_sparsity);
  Piece x = options.transpose_a ? transposed_view(piece_of(a)) : piece_of(a);
  Piece y = options.transpose_b ? transposed_view(piece_of(b)) : piece_of(b);
  require_equal("multiply", *x.frame.cols, options.transpose_a ? "the rows of a" : "the columns of a", *y.frame.rows,
                options.transpose_b ? "the columns of b" : "the rows of b");
  return {std::move(x), std::move(y)};
}

void accumulate(const Piece& c, bool initialised, const Operands& operands, double alpha, ProductStats& stats) {
  Accumulator sums(c, alpha, initialised, stats);
  operands.for_each_panel(true, [&](const Factors& factors, const auto& meanwhile) { sums.add(factors, meanwhile); });
  sums.finish();
}

/// In a new buffer. `old` is the matrix to add to, if there is one.
Piece new_product(const Frame& frame, const Piece* old, const std::pair<Piece, Piece>& pieces,
                  const ProductOptions& options, ProductStats& stats) {
  Pattern pattern = old != nullptr ? *old->pattern : Pattern{Numbers(frame.rows->count() + 1), {}};
  const bool adds = old != nullptr && (options.beta != 0 || options.alpha == 0);
  const auto start = [&] {
    return adds ? spread(*old, options.beta, std::move(pattern)) : new_piece(frame, std::move(pattern));
  };
  if (options.alpha == 0) return start();

  const auto began = std::chrono::steady_clock::now();
  const Operands operands(pieces.first, pieces.second, options);
  operands.for_each_panel(false, [&](const Factors& factors, const auto&) { pattern = widened(pattern, factors); });
  stats.pattern_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  Piece c = start();
  accumulate(c, adds, operands, options.alpha, stats);
  return c;
}

void product_in_place(const Piece& c, std::pair<Piece, Piece> pieces, const ProductOptions& options,
                      ProductStats& stats) {
  for (Piece* operand : {&pieces.first, &pieces.second}) {
    if (share_memory(operand->blocks.buffer(), c.blocks.buffer())) *operand = copy_of(*operand, operand->layout);
  }
  const Operands operands(std::move(pieces.first), std::move(pieces.second), options);
  Batch scaling;
  append_scaling(scaling, c.blocks, options.beta);
  c.frame.grid->together([&] {
    if (c.blocks.buffer().is_constant()) fail(ErrorCode::invalid_argument, "multiply: the buffer of c is read-only");
  });
  c.frame.backend().executor().run(scaling);
  if (options.alpha != 0) accumulate(c, true, operands, options.alpha, stats);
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
  sparse::Piece result = sparse::grid_of({&c, &a, &b}).together([&] {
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
  sparse::state_of(c).piece = std::move(result);
  if (options.stats != nullptr) *options.stats = stats;
}

}  // namespace sheaf
