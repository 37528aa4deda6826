#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace sheaf::bench {

/// One library's way through the items of a case, whose operands must outlive it.
struct Loop {
  std::string library;
  std::string form;
  /// Runs the items from `first` up to `last` on the calling thread. Unless the loop has a workspace, threads may run
  /// different ranges at once.
  std::function<void(std::size_t first, std::size_t last)> run;
};

using Loops = std::vector<Loop>;

}  // namespace sheaf::bench
