// What a BlockSparse handle points to, and the steps that its calls share.
#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <utility>

#include "sparse/piece.hpp"

namespace sheaf::detail {

struct SparseState {
  sparse::Piece piece;  ///< This rank's own blocks. It is replaced only once all ranks have their new ones.
  std::uint64_t serial = 0;
};

namespace sparse {

inline SparseState& state_of(const BlockSparse& matrix) { return held(Access::state(matrix), "BlockSparse"); }
inline const Piece& piece_of(const BlockSparse& matrix) { return state_of(matrix).piece; }

/// The grid of the first matrix that is no empty handle, so that its ranks hear of one that is.
inline GridState& grid_of(std::initializer_list<const BlockSparse*> matrices) {
  for (const BlockSparse* matrix : matrices) {
    if (*matrix) return *piece_of(*matrix).frame.grid;
  }
  return *piece_of(**matrices.begin()).frame.grid;
}

/// Collective. A new matrix, of which `make` gives this rank's piece.
BlockSparse new_matrix(GridState& grid, const auto& make) {
  auto state = grid.together([&] { return std::make_shared<SparseState>(SparseState{make()}); });
  state->serial = grid.next_serial();
  return Access::make<BlockSparse>(std::move(state));
}

/// An argument in a form that has a hash.
inline std::pair<double, double> hashable(RealOrComplex number) { return {number.real(), number.imag()}; }
template <class Argument>
Argument hashable(Argument argument) {
  return argument;
}

/// Collective. Checks that all ranks are in this call on this matrix, with these arguments, and gives its piece.
const Piece& enter(std::string_view call, const BlockSparse& matrix, const auto&... arguments) {
  const SparseState& state = state_of(matrix);
  state.piece.frame.grid->require_same(call, state.serial, hashable(arguments)...);
  return state.piece;
}

/// Throws unless two operands have one grid and one type.
void require_alike(std::string_view call, const Frame& x, std::string_view x_name, const Frame& y,
                   std::string_view y_name);

/// As Frame::require_coefficient, for the `alpha` and `beta` of some options.
void require_coefficients(std::string_view call, const Frame& frame, const auto& options) {
  frame.require_coefficient(call, "alpha", options.alpha);
  frame.require_coefficient(call, "beta", options.beta);
}

/// Throws unless it is 0 or more.
void require_threshold(std::string_view call, double threshold);

/// Without the blocks whose norm is below the threshold. If that leaves a third of the buffer unused, and they
/// `may_move`, the others go to a new one.
Piece filtered(const Piece& piece, double threshold, bool may_move);

/// A new piece with this pattern, which holds `factor * piece` and is 0 elsewhere. The pattern has all of its blocks.
Piece spread(const Piece& piece, RealOrComplex factor, Pattern pattern);

/// `set *= factor`, where 0 never reads the set.
void append_scaling(Batch& batch, const Matrices& set, RealOrComplex factor);

bool share_memory(const DataBuffer& x, const DataBuffer& y);

/// The diagonal blocks that this rank owns, stored or not.
Pattern own_diagonal(const Frame& frame);
/// The diagonal of each stored diagonal block, as a vector.
Matrices diagonals_of(const Piece& piece);
/// A vector of ones for each of those.
Matrices ones_for_diagonals(const Piece& piece);

}  // namespace sparse
}  // namespace sheaf::detail
