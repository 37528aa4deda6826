// DBCSR as a peer. It is under the GPL, so only this optional part of the benchmark links it.
#pragma once

#include <optional>

#include "sheaf/block_sparse.hpp"
#include "timing.hpp"

namespace sheaf::bench {

/// Makes c, multiplies and frees c. Throws unless that gives `expected`. Nothing if this build lacks DBCSR. It starts
/// MPI, so call it once in a process.
[[nodiscard]] std::optional<Contender> dbcsr_product(const BlockSparse& a, const BlockSparse& b,
                                                     const BlockSparse& expected, int threads);

}  // namespace sheaf::bench
