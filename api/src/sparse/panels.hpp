// The operands of a product on a grid, by SUMMA.
//
// A block of c stays with its owner, who adds all of its products. The inner index is cut into *panels*, which all
// ranks take in ascending order: a panel's blocks of a go to the grid's rows, and those of b to its columns. So no
// partial sum travels, each block of c adds its products in the order that one rank would, and the cuts are free to
// suit the memory and the cache.
#pragma once

#include <functional>
#include <vector>

#include "sparse/local_product.hpp"

namespace sheaf::detail::sparse {

/// All of it is collective.
class Panels {
 public:
  /// `a` and `b` are op(a) and op(b), but not yet conjugated, and `layout` is that of c.
  Panels(Piece a, Piece b, const ProductOptions& options, Layout layout);

  /// This rank's `pattern`, and the blocks that the product adds to it.
  [[nodiscard]] Pattern widened(Pattern pattern);
  /// Adds alpha times the product into the blocks that c has.
  void add_to(Sums sums) const;

 private:
  using Work = std::function<void(const Factors&, const std::function<void()>& meanwhile)>;

  void set_limits(double filter);
  [[nodiscard]] bool needs_copy(const Piece& piece) const { return alpha_ != 1 || piece.layout != layout_; }
  void make_plain(Piece& piece) const;
  [[nodiscard]] double panels_for_memory(double c_bytes, bool with_values) const;
  [[nodiscard]] double panels_for_cache(const Piece& c) const;
  [[nodiscard]] Numbers cuts_for(double panels) const;
  void for_each_panel(double panels, bool with_values, const Work& work) const;

  Piece a_;
  Piece b_;
  RealOrComplex alpha_;
  bool conjugates_a_;
  bool conjugates_b_;
  Layout layout_;
  std::vector<double> limits_;
  double gemms_ = 0;  // once `widened` has counted them
};

}  // namespace sheaf::detail::sparse
