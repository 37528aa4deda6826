// The family of the table ops.
#pragma once

#include "kernels/core/run_records.cuh"
#include "kernels/embeddings/embedding_bag.cuh"
#include "kernels/embeddings/scatter_add.cuh"

namespace sheaf::cuda {

template <>
struct KernelsOf<Family::embeddings>
    : decltype(List<bags::Check, bags::CountMembers, bags::RankUpdates, bags::SortByDigit>{} +
               InBothTypes<bags::PoolChunks, bags::PoolBags, bags::ListUpdates, bags::ApplyUpdates>{}) {};

}  // namespace sheaf::cuda
