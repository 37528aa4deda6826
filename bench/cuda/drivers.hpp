// The batched decompositions of cuSOLVER and cuBLAS, with one call for each size.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cusolver.hpp"
#include "problems.hpp"

namespace sheaf::bench::cuda {

/// One of NVIDIA's routines. It writes to the buffers that Sheaf writes to, but an SVD leaves v in place of vt.
struct Driver {
  std::string name;
  /// The routine works in place here, so this must hold the matrices before each run.
  DataBuffer overwritten;
  /// Throws if the library or the card's memory does not allow it. The calls own their workspaces.
  std::function<Calls(SolverHandles&, const Lanes&)> prepare;
};

/// The problems must be square and sorted by size, since cuSOLVER takes matrices that lie one after another. The
/// drivers borrow them.
[[nodiscard]] std::vector<Driver> drivers_for(const Backend& backend, const Problems& problems,
                                              const PerOperand<DataBuffer>& buffers);

}  // namespace sheaf::bench::cuda
