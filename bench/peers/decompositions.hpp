// The peers' decompositions. Each loop has its workspace beforehand, and leaves its inputs as they were.
#pragma once

#include "peers/loop.hpp"
#include "problems.hpp"

namespace sheaf::bench {

/// The library of the loops whose least squares allow a deficient rank, as Sheaf's does.
inline constexpr const char* any_rank_library = "OpenBLAS, any rank";

/// Neither takes `qr_without_q`.
[[nodiscard]] Loops lapack_decomposition_loops(const Problems& problems);
[[nodiscard]] Loops eigen_decomposition_loops(const Problems& problems);

}  // namespace sheaf::bench
