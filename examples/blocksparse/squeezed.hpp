// A matrix as a BlockSparse, in memory that follows its entries and not its size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <sheaf/block_sparse.hpp>
#include <vector>

#include "sparse/block_partition.hpp"
#include "sparse/sparse_matrix.hpp"

namespace blocksparse {

/// It leaves out each block row that is empty along with its block column. They stay empty in the square.
struct Squeezed {
  Squeezed(const sheaf::Backend& backend, sheaf::DataType type, const sparse::SparseMatrix& whole,
           const sparse::BlockPartition& partition) {
    sheaf::Entries entries = whole.arrays();
    for (const auto* indices : {&entries.rows, &entries.cols}) {
      for (const std::int64_t index : *indices) starts.push_back(partition.start(partition.block_of(index)));
    }
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    starts.shrink_to_fit();

    std::vector<std::int64_t> sizes;
    std::vector<std::int64_t> new_starts{0};
    for (const std::int64_t start : starts) {
      sizes.push_back(partition.size(partition.block_of(start)));
      new_starts.push_back(new_starts.back() + sizes.back());
    }
    for (auto* indices : {&entries.rows, &entries.cols}) {
      for (std::int64_t& index : *indices) {
        const auto block = std::ranges::upper_bound(starts, index) - starts.begin() - 1;
        index += new_starts[block] - starts[block];
      }
    }
    matrix = sheaf::BlockSparse::from_entries(backend, type, {sizes, sizes}, entries);
  }

  std::vector<std::int64_t> starts;  ///< For each block row, its first row in the whole matrix.
  sheaf::BlockSparse matrix;
};

}  // namespace blocksparse
