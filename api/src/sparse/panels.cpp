#include "sparse/panels.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "sparse/delivery.hpp"

namespace sheaf::detail::sparse {
namespace {

/// A panel's blocks, on their way.
struct Panel {
  Panel(const Piece& a_piece, const Piece& b_piece, std::uint32_t first, std::uint32_t end, bool with_norms)
      : a(a_piece, to_grid_rows(a_piece.frame), {.first_col = first, .end_col = end}, with_norms),
        b(b_piece, to_grid_cols(b_piece.frame), {.first_row = first, .end_row = end}, with_norms) {}

  Delivery a;
  Delivery b;
};

/// What a block costs a panel besides its values: its label at both ends, its number, its size and its member.
constexpr std::uint64_t bytes_per_label = 64;

std::uint64_t bytes_of(const Frame& frame, std::uint32_t row, std::uint32_t col) {
  return frame.elements_of(row, col) * size_of(frame.type) + bytes_per_label;
}

/// Of all ranks.
double bytes_of(const Piece& piece) {
  std::uint64_t bytes = 0;
  piece.pattern->for_each(
      [&](std::uint32_t row, std::uint32_t col, std::uint32_t) { bytes += bytes_of(piece.frame, row, col); });
  return static_cast<double>(piece.frame.grid->total(bytes));
}

}  // namespace

Panels::Panels(Piece a, Piece b, const ProductOptions& options, Layout layout)
    : a_(std::move(a)),
      b_(std::move(b)),
      alpha_(options.alpha),
      conjugates_a_(options.conjugate_a),
      conjugates_b_(options.conjugate_b),
      layout_(layout) {
  if (options.filter > 0) set_limits(options.filter / std::hypot(alpha_.real(), alpha_.imag()));
}

void Panels::set_limits(double filter) {
  a_.norms = norms_of(a_);
  const bool are_one = a_.pattern == b_.pattern && a_.blocks.buffer().same_underlying_data(b_.blocks.buffer());
  b_.norms = are_one ? a_.norms : norms_of(b_);
  std::vector<std::uint64_t> counts(a_.pattern->row_count());
  for (std::uint32_t row = 0; row < counts.size(); ++row) counts[row] = a_.pattern->row(row).size();
  a_.frame.grid->sum(counts);
  for (const std::uint64_t count : counts)
    limits_.push_back(filter / static_cast<double>(std::max<std::uint64_t>(count, 1)));
}

Pattern Panels::widened(Pattern pattern) {
  const double panels = a_.frame.grid->is_alone() ? 1 : panels_for_memory(0, /*with_values=*/false);
  for_each_panel(panels, /*with_values=*/false,
                 [&](const Factors& factors, const auto&) { pattern = sparse::widened(pattern, factors, gemms_); });
  return pattern;
}

void Panels::add_to(Sums sums) const {
  const bool copies = !a_.frame.grid->is_alone() || needs_copy(layout_ == Layout::row_major ? b_ : a_);
  const double for_memory = copies ? std::max(2.0, panels_for_memory(bytes_of(sums.c), /*with_values=*/true)) : 1;
  for_each_panel(std::max(for_memory, panels_for_cache(sums.c)), /*with_values=*/true,
                 [&](const Factors& factors, const std::function<void()>& meanwhile) {
                   accumulate(sums, factors, meanwhile);
                   sums.initialised = true;
                 });
}

/// A sum of gemms stays in registers only if its alpha is 1, and is quick only if the operand whose lines run along
/// those of c has c's layout. So a copy of that operand's panel takes both.
void Panels::make_plain(Piece& piece) const {
  if (!needs_copy(piece)) return;
  piece.blocks = copy_of(piece, layout_).blocks;
  piece.layout = layout_;
  if (alpha_ != 1) run(piece.frame, each::Scale{.x = piece.blocks, .alpha = alpha_});
}

/// Each cut breaks the sums that cross it, so this gives as few panels as stay within a fifth of a rank's own blocks.
/// A rank gets 1/rows of a and 1/cols of b, unless it has those already, and holds two panels at a time.
double Panels::panels_for_memory(double c_bytes, bool with_values) const {
  GridState& grid = *a_.frame.grid;
  const double a_bytes = bytes_of(a_);
  const double b_bytes = bytes_of(b_);
  const auto sent = [&](const Piece& piece, double bytes) {
    return with_values ? bytes : static_cast<double>(grid.total(piece.size()) * bytes_per_label);
  };
  const double a_share = sent(a_, a_bytes) / grid.rows();
  const double b_share = sent(b_, b_bytes) / grid.cols();
  const double held =
      grid.is_alone() ? b_share : 2 * ((grid.cols() > 1 ? a_share : 0) + (grid.rows() > 1 ? b_share : 0));
  return std::ceil(held / (0.2 * (a_bytes + b_bytes + c_bytes) / grid.size() + 1));
}

/// On the host, panels also serve one rank: the rows of a that meet a panel of b find it in the cache. That pays only
/// while the sums stay long.
double Panels::panels_for_cache(const Piece& c) const {
  constexpr double panel_bytes = 2e6;
  constexpr double least_terms = 8;
  const Frame& frame = a_.frame;
  if (!frame.grid->is_alone() || !frame.backend().host_addressable() || gemms_ <= least_terms * c.size()) return 1;
  double spans = 0;  // of the rows of a, which in a band meet few of the panels
  for (std::uint32_t row = 0; row < frame.rows->count(); ++row) {
    if (const std::span cols = a_.pattern->row(row); !cols.empty()) spans += cols.back() - cols.front() + 1;
  }
  const double rows = frame.rows->count();
  const double inner = frame.cols->count();
  const double overhead = 16 * (rows + inner + b_.frame.cols->count());  // of a panel, in gemms
  return std::min(
      {bytes_of(b_) / panel_bytes, gemms_ / c.size() / least_terms * rows * inner / spans, gemms_ / overhead});
}

Numbers Panels::cuts_for(double panels) const {
  std::vector<std::uint64_t> weights(b_.pattern->row_count());
  a_.pattern->for_each(
      [&](std::uint32_t row, std::uint32_t k, std::uint32_t) { weights[k] += bytes_of(a_.frame, row, k); });
  b_.pattern->for_each(
      [&](std::uint32_t k, std::uint32_t col, std::uint32_t) { weights[k] += bytes_of(b_.frame, k, col); });
  a_.frame.grid->sum(weights);
  return cut_evenly(weights, static_cast<std::size_t>(std::max(panels, 1.0)));
}

/// The next panel travels while `work` has this one.
void Panels::for_each_panel(double panels, bool with_values, const Work& work) const {
  if (a_.frame.grid->is_alone() && panels < 2)
    return work({conjugated_if(conjugates_a_, a_), conjugated_if(conjugates_b_, b_), limits_}, [] {});
  const Numbers cuts = cuts_for(panels);
  Piece a = a_;
  Piece b = b_;
  if (!with_values) a.blocks = b.blocks = {};
  std::optional<Panel> next(std::in_place, a, b, cuts[0], cuts[1], !limits_.empty());
  for (std::size_t panel = 1; next; ++panel) {
    Piece near_a = conjugated_if(conjugates_a_, next->a.finish());
    Piece near_b = conjugated_if(conjugates_b_, next->b.finish());
    next.reset();
    if (with_values) make_plain(layout_ == Layout::row_major ? near_b : near_a);
    if (panel + 1 < cuts.size()) next.emplace(a, b, cuts[panel], cuts[panel + 1], !limits_.empty());
    work({near_a, near_b, limits_}, [&] {
      if (!next) return;
      next->a.advance();
      next->b.advance();
    });
  }
}

}  // namespace sheaf::detail::sparse
