// The family of the table ops.
#pragma once

#include "kernels/embeddings/embedding_bag.cuh"
#include "kernels/embeddings/scatter_add.cuh"

namespace sheaf::cuda {

template <>
struct KernelsOf<Family::embeddings>
    : List<bags::Check, bags::PoolChunks, bags::PoolBags, bags::CountMembers, bags::ListUpdates, bags::RankUpdates,
           bags::SortByDigit, bags::ApplyUpdates> {};

}  // namespace sheaf::cuda
