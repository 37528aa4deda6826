// Runs the block products as one batch. This is the part of the program that uses Sheaf.
#pragma once

#include <sheaf/sheaf.hpp>
#include <vector>

#include "blocksparse/products.hpp"
#include "sparse/timing.hpp"

namespace blocksparse {

struct Square {
  std::vector<double> values;  ///< In the layout `Products::output`.
  double prepare_seconds = 0;  ///< To make the sets, the batch and its plan.
  sparse::RunTimes runs;
};

/// Squares the matrix whose blocks hold `values`, in f32 or f64. Each of the `runs` runs gives the same result.
[[nodiscard]] Square square(const sheaf::Backend& backend, sheaf::DataType type, const sparse::BlockLayout& layout,
                            const std::vector<double>& values, const Products& products, int runs);

}  // namespace blocksparse
