// The decompositions, as plain loops over host memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sheaf/plugin/helpers/decompositions/decompose.hpp"

namespace sheaf::plugin::reference {

template <class T, template <class> class Op>
requires schema::DecompositionOps::has<Op> std::optional<Failure> compute(const Op<InKernel>& op,
                                                                          const Item& /*item*/) {
  using Loops = decompositions::ColumnLoops<Alone>;
  std::vector<std::byte> memory(decompositions::workspace_bytes<Loops, T>(op, 0));
  return decompositions::decompose<T>(Loops{}, op, {reinterpret_cast<std::uintptr_t>(memory.data()), 0});
}

}  // namespace sheaf::plugin::reference
