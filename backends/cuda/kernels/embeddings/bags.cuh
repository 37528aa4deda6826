// What EmbeddingBag and ScatterAdd share: the check of an item's indices, and rows as packs of f32 or f64.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <type_traits>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/helpers/embeddings/rules.hpp"

namespace sheaf::cuda::bags {

using plugin::Bags;
using plugin::Positions;

// ---- Sharing out work ----

/// Refuses sizes that counts of jobs and of scratch bytes could not hold. Only a stride of 0 allows such an item.
inline Bags countable_bags_of(const plugin::Item& item) {
  const Bags bags = plugin::bags_of(item);
  if (static_cast<double>(bags.indices.rows) * static_cast<double>(bags.width()) > 0x1p56) throw std::bad_alloc();
  return bags;
}

/// For `count` jobs that each take one thread `trips` to memory.
inline Work work_for_jobs(std::int64_t count, double trips) {
  constexpr std::int64_t most_parts = 4096;  // a few for each block that a large card runs at once
  Work work{.threads = team_for(std::max<std::int64_t>(count, 4))};
  work.parts = static_cast<int>(std::clamp<std::int64_t>(divide_up(count, block_threads), 1, most_parts));
  work.time = cost::of_trip * trips * static_cast<double>(divide_up(count, work.threads * work.parts));
  return work;
}

/// Shares the numbers in `range` among all threads of the step. Each thread gets its own in ascending order.
template <class Visit>
__device__ void for_each_job(const Step& step, Positions range, Visit visit) {
  const int threads = step.team().size();
  const int stride = step.parts() * threads;
#pragma unroll 1
  for (std::int64_t job = range.begin + step.part() * threads + step.team().rank(); job < range.end; job += stride) {
    visit(job);
  }
}

/// The bag that holds a position, which lies in one.
__device__ inline std::int64_t bag_at(const Bags& bags, std::int64_t position) {
  if (bags.offsets.rows == 0) return position / bags.fixed_size;
  std::int64_t low = 0;
  for (std::int64_t high = bags.count() - 1; low < high;) {
    const std::int64_t middle = high - (high - low) / 2;
    bags.start(middle) <= position ? low = middle : high = middle - 1;
  }
  return low;
}

// ---- Rows ----

/// The rows or terms that a thread loads before it uses one, so that their trips to memory overlap.
inline constexpr int loads_at_once = 4;

/// A thread's share of a row: four neighbouring columns in f32, or two in f64, which take as many registers.
template <class Float>
struct alignas(16) Pack {
  static constexpr int cols = 16 / sizeof(Float);

  Float values[cols];
};

/// A pack as it was loaded. Converting it is a separate call, because that waits for the load.
template <class Float>
struct alignas(16) PackBits {
  using Word = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

  Word words[Pack<Float>::cols];
};

/// A matrix of f64, or one of f32, f16 or bf16. The last pack of a row may be short.
template <class Float>
struct PackMatrix {
  using Bits = PackBits<Float>;
  static constexpr int pack_cols = Pack<Float>::cols;
  static constexpr bool may_be_half = std::is_same_v<Float, float>;

  std::uint64_t address;
  std::int64_t cols;
  std::int64_t row_step;  ///< In bytes.
  std::int64_t col_step;
  std::uint32_t type;
  bool aligned;  ///< Each pack is whole, and takes one access.

  static PackMatrix of(const sheaf_operand& matrix) {
    const auto size = static_cast<std::int64_t>(size_of(static_cast<DataType>(matrix.type)));
    const bool aligned = matrix.col_stride == 1 && (matrix.cols | matrix.row_stride) % pack_cols == 0 &&
                         matrix.address % (pack_cols * size) == 0;
    return {matrix.address, matrix.cols, matrix.row_stride * size, matrix.col_stride * size, matrix.type, aligned};
  }

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t packs() const { return divide_up(cols, pack_cols); }
  [[nodiscard]] __device__ bool is_half() const { return may_be_half && type != SHEAF_F32; }

  [[nodiscard]] __device__ Bits load(std::int64_t row, std::int64_t col) const {
    if (aligned && !is_half()) return *element<Bits>(row, col);
    if (aligned) {
      const uint2 pairs = *element<uint2>(row, col);
      return {{pairs.x, pairs.y}};
    }
    Bits bits{};
#pragma unroll
    for (int i = 0; i < pack_cols; ++i) {
      if (col + i >= cols) continue;
      bits.words[i] = is_half() ? *element<std::uint16_t>(row, col + i) : *element<typename Bits::Word>(row, col + i);
    }
    return bits;
  }

  [[nodiscard]] __device__ Pack<Float> widened(const Bits& bits) const {
    if (!is_half()) return __builtin_bit_cast(Pack<Float>, bits);
    Pack<Float> pack{};
#pragma unroll
    for (int i = 0; i < pack_cols; ++i) {
      pack.values[i] = from_half(aligned ? bits.words[i / 2] >> (i % 2 * 16) : bits.words[i]);
    }
    return pack;
  }

  __device__ void store(std::int64_t row, std::int64_t col, const Pack<Float>& pack) const {
    const Float* values = pack.values;
    if (!aligned) {
#pragma unroll
      for (int i = 0; i < pack_cols; ++i) {
        if (col + i < cols) store_one(row, col + i, values[i]);
      }
    } else if (!is_half()) {
      *element<Pack<Float>>(row, col) = pack;
    } else if constexpr (may_be_half) {
      *element<uint2>(row, col) = {to_half(values[0]) | to_half(values[1]) << 16U,
                                   to_half(values[2]) | to_half(values[3]) << 16U};
    }
  }

  __device__ void store_one(std::int64_t row, std::int64_t col, Float value) const {
    if (is_half()) {
      *element<std::uint16_t>(row, col) = static_cast<std::uint16_t>(to_half(value));
    } else {
      *element<Float>(row, col) = value;
    }
  }

  template <class T>
  [[nodiscard]] __device__ T* element(std::int64_t row, std::int64_t col) const {
    return global(reinterpret_cast<T*>(address + row * row_step + col * col_step));
  }

  /// Of the low 16 bits.
  [[nodiscard]] __device__ float from_half(std::uint32_t word) const {
    if (type == SHEAF_BF16) return __uint_as_float(word << 16U);
    return __half2float(__half_raw{static_cast<std::uint16_t>(word)});
  }

  [[nodiscard]] __device__ std::uint32_t to_half(float value) const {
    return type == SHEAF_BF16 ? BFloat16(value).bits() : static_cast<__half_raw>(__float2half_rn(value)).x;
  }
};

// ---- The check ----

/// Faults are numbered by their offset, and then by their position in the indices.
inline constexpr std::uint64_t no_fault = UINT64_MAX;

/// Whether the item's later steps may write.
struct Verdict {
  Scratch<std::uint64_t> faults;  ///< The item's first, and then that of each part of the check.

  [[nodiscard]] __device__ bool failed(const Step& step) const { return *step.data(faults) != no_fault; }
};

struct Check {
  static constexpr Family family = Family::embeddings;

  Bags bags;
  Verdict verdict;
  Counters finished;
  FailureSlot slot;

  /// How the step is best shared out. A thread's loads do not wait for each other, so it takes several.
  static Work work_for(const Bags& bags) {
    const std::int64_t count = std::max(bags.indices.rows, bags.offsets.rows);
    return work_for_jobs(divide_up(count, 8), 4);
  }

  static Verdict record(const plugin::Item& item, const Work& work, Recorder& recorder) {
    const Verdict verdict{recorder.scratch<std::uint64_t>(1 + work.parts)};
    const Counters finished = work.parts > 1 ? recorder.counters(1) : Counters{};
    recorder.add(Check{plugin::bags_of(item), verdict, finished, recorder.failure_slot(item)}, work);
    return verdict;
  }

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    std::uint64_t* faults = step.data(verdict.faults);
    std::uint64_t first = team.least(first_of_thread(step));
    if (step.parts() > 1) {
      if (team.rank() == 0) faults[1 + step.part()] = first;
      if (!step.arrives_last(finished, 0, step.parts())) return;
      for (int part = team.rank(); part < step.parts(); part += team.size()) first = min(first, faults[1 + part]);
      first = team.least(first);
    }
    if (team.rank() != 0) return;
    faults[0] = first;
    if (first != no_fault) step.fail(slot, failure_of(first));
  }

  [[nodiscard]] __device__ std::uint64_t first_of_thread(const Step& step) const {
    std::uint64_t first = no_fault;
    const auto offsets = static_cast<std::uint64_t>(bags.offsets.rows);
    for_each_job(step, {0, bags.offsets.rows}, [&](std::int64_t at) {
      if (bags.has_bad_offset_at(at)) first = min(first, static_cast<std::uint64_t>(at));
    });
    for_each_job(step, bags.positions(0, bags.count()), [&](std::int64_t at) {
      if (bags.has_bad_index_at(at)) first = min(first, offsets + at);
    });
    return first;
  }

  [[nodiscard]] __device__ LoggedFailure failure_of(std::uint64_t fault) const {
    const auto offsets = static_cast<std::uint64_t>(bags.offsets.rows);
    if (fault < offsets) return {ErrorCode::invalid_argument, static_cast<std::int64_t>(fault)};
    return {ErrorCode::out_of_range, bags.index(static_cast<std::int64_t>(fault - offsets))};
  }
};

}  // namespace sheaf::cuda::bags
