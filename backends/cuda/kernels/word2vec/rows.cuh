// The rows of word2vec's tables, and the copies that a stream makes of them. One warp works on them, and each lane
// keeps to its own columns of every row, so no lane ever waits for another's part of a row.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/core/step.cuh"
#include "sheaf/plugin/helpers/word2vec/rules.hpp"

namespace sheaf::cuda::word2vec {

using plugin::word2vec::Job;

inline constexpr unsigned all_lanes = ~0U;

__device__ inline int lane() { return Team(warp_threads).rank(); }

/// How many of these lanes come before this one.
__device__ inline int rank_among(unsigned lanes) { return __popc(lanes & ((1U << lane()) - 1)); }

/// One lane's elements of a panel.
struct Slice {
  static constexpr int length = 4;

  float at[length];

  __device__ void add(float weight, const Slice& other) {
#pragma unroll
    for (int i = 0; i < length; ++i) at[i] = fmaf(weight, other.at[i], at[i]);
  }

  [[nodiscard]] __device__ float dot(const Slice& other) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < length; ++i) sum = fmaf(at[i], other.at[i], sum);
    return sum;
  }
};

/// The columns that the warp holds in registers at once. Loads pass by the multiprocessor's own cache, in which a busy
/// row would never show what the rest of the device has learned.
class Panel {
 public:
  static constexpr int width = Slice::length * warp_threads;

  __device__ Panel(std::int64_t first, std::int64_t row_width)
      : column_(first + lane()), rest_(static_cast<int>(min(row_width - column_, std::int64_t{width}))) {}

  /// Zeros past the row's end, and for a null row.
  [[nodiscard]] __device__ Slice load(const float* row) const {
    Slice slice{};
#pragma unroll
    for (int i = 0; i < Slice::length; ++i) {
      if (row != nullptr && i * warp_threads < rest_) slice.at[i] = __ldcg(row + column_ + i * warp_threads);
    }
    return slice;
  }

  __device__ void store(const Slice& slice, float* row) const {
#pragma unroll
    for (int i = 0; i < Slice::length; ++i) {
      if (row != nullptr && i * warp_threads < rest_) __stcg(row + column_ + i * warp_threads, slice.at[i]);
    }
  }

  /// Adds `weight * change`, and loses nothing that other warps add meanwhile.
  __device__ void add_atomically(float weight, const Slice& change, float* row) const {
#pragma unroll
    for (int i = 0; i < Slice::length; ++i) {
      if (row != nullptr && i * warp_threads < rest_)
        atomicAdd(global(row) + column_ + i * warp_threads, weight * change.at[i]);
    }
  }

 private:
  std::int64_t column_;
  int rest_;
};

template <class Visit>
__device__ void for_each_panel(std::int64_t width, Visit visit) {
#pragma unroll 1
  for (std::int64_t first = 0; first < width; first += Panel::width) visit(Panel(first, width));
}

/// Counts the racing warps that are in a step with each row, in a hash table that all of them share.
///
/// Those warps all take their pushes from about the same values, so n of them move a row as one step at n times the
/// rate would. A thousand at the root of a tree overshoot ever further. So beyond `most_at_once`, each adds only such a
/// share of its change that together they count as that many. Rows that share a counter merely look a little busier.
class RowHolders {
 public:
  static constexpr std::uint32_t counter_count = 1U << 15U;
  static constexpr float most_at_once = 16;

  /// `counters` is null if the item does not race.
  __device__ explicit RowHolders(unsigned* counters) : counters_(counters) {}

  [[nodiscard]] __device__ bool racing() const { return counters_ != nullptr; }

  /// Returns the share of its change that the caller may add.
  [[nodiscard]] __device__ float hold(const float* row) const {
    if (!racing()) return 1;
    return fminf(1, __fdividef(most_at_once, static_cast<float>(atomicAdd(counter_of(row), 1U) + 1)));
  }

  __device__ void release(const float* row) const {
    if (racing() && row != nullptr) atomicSub(counter_of(row), 1U);
  }

 private:
  [[nodiscard]] __device__ unsigned* counter_of(const float* row) const {
    const auto key = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(row) / sizeof(float));
    return global(counters_) + Job::hash_of(key) % counter_count;
  }

  unsigned* counters_;
};

/// The sizes of one stream's scratch.
struct CopyLayout {
  std::int64_t rows;     ///< A multiple of 32.
  std::int64_t buckets;  ///< A power of two.
  std::int64_t width;

  static CopyLayout of(const Job& job) {
    const std::int64_t rows = (job.rows_per_round() / warp_threads + 1) * warp_threads;
    return {rows, static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(2 * rows)), job.width};
  }

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t words() const {
    return 2 * buckets + rows + warp_threads + rows * width;
  }
};

/// The copies that one stream has made in this round, and a hash table that finds them. In scratch, the buckets' keys
/// and slots come first, then each slot's key, the number of slots in use, and each slot's row.
class RowCopies {
 public:
  __device__ RowCopies(std::uint32_t* scratch, const CopyLayout& layout, int stream)
      : layout_(&layout), bucket_keys_(scratch + stream * layout.words()) {}

  __device__ void clear() const {
    for (std::int64_t at = lane(); at < layout_->buckets; at += warp_threads) bucket_keys_[at] = Job::no_key;
    if (lane() == 0) size() = 0;
    __syncwarp();
  }

  /// The copy of this lane's row, made now if need be. The lanes' keys differ, but for `no_key`, which gives null.
  [[nodiscard]] __device__ float* copy_of(const Job& job, std::uint32_t key) const {
    const std::uint32_t old_size = size();
    std::int64_t bucket = Job::hash_of(key) & (layout_->buckets - 1);
    std::uint32_t found = key;
    for (; key != Job::no_key; bucket = (bucket + 1) & (layout_->buckets - 1)) {
      found = atomicCAS(&bucket_keys_[bucket], Job::no_key, key);
      if (found == key || found == Job::no_key) break;
    }
    __syncwarp();
    const unsigned added = __ballot_sync(all_lanes, static_cast<int>(found != key));
    const std::uint32_t new_size = old_size + __popc(added);
    if (found != key) {
      bucket_slots()[bucket] = old_size + rank_among(added);
      keys()[bucket_slots()[bucket]] = key;
    }
    if (lane() == 0) size() = new_size;
    __syncwarp();
    for (std::uint32_t slot = old_size; slot < new_size; ++slot) {
      const float* original = job.row_of(keys()[slot]);
      for_each_panel(job.width, [&](const Panel& panel) { panel.store(panel.load(original), copy(slot)); });
    }
    return key == Job::no_key ? nullptr : copy(bucket_slots()[bucket]);
  }

  /// Null if there is no copy. One lane may call it alone.
  [[nodiscard]] __device__ const float* find(std::uint32_t key) const {
    for (std::int64_t at = Job::hash_of(key);; ++at) {
      const std::int64_t bucket = at & (layout_->buckets - 1);
      if (bucket_keys_[bucket] == key) return copy(bucket_slots()[bucket]);
      if (bucket_keys_[bucket] == Job::no_key) return nullptr;
    }
  }

  [[nodiscard]] __device__ std::uint32_t* keys() const { return bucket_keys_ + 2 * layout_->buckets; }
  [[nodiscard]] __device__ std::uint32_t& size() const { return keys()[layout_->rows]; }

 private:
  [[nodiscard]] __device__ std::uint32_t* bucket_slots() const { return bucket_keys_ + layout_->buckets; }
  [[nodiscard]] __device__ float* copy(std::uint32_t slot) const {
    return reinterpret_cast<float*>(&size() + warp_threads) + slot * layout_->width;
  }

  const CopyLayout* layout_;
  std::uint32_t* bucket_keys_;
};

/// Gives `row` the merged changes of its copies. Each lane of `holders` has one, from the stream with its number.
__device__ inline void merge_copies(float* row, const float* copy, unsigned holders, std::int64_t width) {
  float sum_of_squares = 0;
  const auto sum_of_changes = [&](const Panel& panel, const Slice& old) {
    Slice sum{};
    for (unsigned rest = holders; rest != 0; rest &= rest - 1) {
      const auto address = __shfl_sync(all_lanes, reinterpret_cast<std::uintptr_t>(copy), __ffs(rest) - 1);
      Slice change = panel.load(reinterpret_cast<const float*>(address));
      change.add(-1, old);
      sum.add(1, change);
      sum_of_squares += change.dot(change);
    }
    return sum;
  };
  float share = 1;
  if (__popc(holders) > 1) {
    float square_of_sum = 0;
    for_each_panel(width, [&](const Panel& panel) {
      const Slice sum = sum_of_changes(panel, panel.load(row));
      square_of_sum += sum.dot(sum);
    });
    const Team warp(warp_threads);
    sum_of_squares = warp.sum(sum_of_squares);
    share = plugin::word2vec::merged_share(sum_of_squares, warp.sum(square_of_sum));
  }
  for_each_panel(width, [&](const Panel& panel) {
    Slice merged = panel.load(row);
    merged.add(share, sum_of_changes(panel, merged));
    panel.store(merged, row);
  });
}

}  // namespace sheaf::cuda::word2vec
