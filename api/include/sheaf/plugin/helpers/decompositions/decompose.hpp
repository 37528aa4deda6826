// The four decompositions behind one call, for any backend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sheaf/plugin/helpers/decompositions/qr.hpp"
#include "sheaf/plugin/helpers/decompositions/spectra.hpp"

namespace sheaf::plugin::decompositions {

// For `decltype` only. A solver's constructor takes its working memory, and `run` computes the item.
template <class Loops, class T>
QrSolver<Loops, T> solver_for(const Arguments<schema::Qr>& op);
template <class Loops, class T>
LeastSquaresSolver<Loops, T> solver_for(const Arguments<schema::LeastSquares>& op);
template <class Loops, class T>
EighSolver<Loops, T> solver_for(const Arguments<schema::Eigh>& op);
template <class Loops, class T>
SvdSolver<Loops, T> solver_for(const Arguments<schema::Svd>& op);

template <class Loops, class T, class Op>
std::size_t workspace_bytes(const Op& op, int vector_bytes) {
  Workspace memory(0, vector_bytes);
  [[maybe_unused]] const decltype(solver_for<Loops, T>(op)) solver(op, memory);
  return memory.end();
}

/// `memory` has `workspace_bytes`, and is aligned to 16 bytes and to its vectors.
template <class T, class Loops, class Op>
SHEAF_KERNEL_CODE std::optional<Failure> decompose(const Loops& team, const Op& op, Workspace memory) {
  const decltype(solver_for<Loops, T>(op)) solver(op, memory);
  const Outcome breakdown = solver.run(team, op);
  if (!breakdown) return std::nullopt;
  solver.mark_failed(team, op);
  return Failure{ErrorCode::item_failed, static_cast<std::int64_t>(*breakdown)};
}

}  // namespace sheaf::plugin::decompositions
