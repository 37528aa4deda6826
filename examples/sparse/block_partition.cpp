#include "sparse/block_partition.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace sparse {

BlockPartition::BlockPartition(std::int64_t matrix_size, const std::vector<std::int64_t>& sizes)
    : matrix_size_(matrix_size) {
  if (sizes.empty()) throw std::invalid_argument("there are no block sizes; give at least one, as in 13,5,5");
  for (const std::int64_t size : sizes) {
    if (size < 1) throw std::invalid_argument(fmt::format("the block size {} must be at least 1", size));
    const std::int64_t cut = std::min(size, matrix_size - starts_.back());
    if (cut > max_block_size) {
      throw std::invalid_argument(fmt::format("the block size {} is too large; the limit is {}", size, max_block_size));
    }
    if (cut > 0) starts_.push_back(starts_.back() + cut);
  }
}

}  // namespace sparse
