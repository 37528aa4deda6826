// EmbeddingBag. A thread pools one pack of one bag, in order.
//
// How long the bags are is not known until the item runs. So the indices are cut into chunks, and an earlier step
// pools each chunk that lies inside a long bag. That spreads even a single bag over the whole device.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/embeddings/bags.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {
namespace bags {

inline constexpr std::int64_t longest_short_bag = 1024;

/// One pack of the result for some of a bag's terms.
template <class Float>
struct Partial {
  Pack<Float> pack;
  std::int64_t terms;
};

/// What both steps know.
template <class Float>
struct Pooling {
  Bags bags;
  PackMatrix<Float> table;
  std::int64_t chunk_size;
  Scratch<Partial<Float>> partials;  ///< For each chunk, one for each pack.

  [[nodiscard]] __device__ Partial<Float> nothing() const {
    Partial<Float> partial{};
#pragma unroll
    for (Float& value : partial.pack.values) value = bags.mode == BagMode::max ? -INFINITY : 0;
    return partial;
  }

  __device__ void add(Pack<Float>& to, Float weight, const Pack<Float>& from) const {
#pragma unroll
    for (int i = 0; i < Pack<Float>::cols; ++i) {
      to.values[i] = bags.mode == BagMode::max ? plugin::max_or_nan(to.values[i], weight * from.values[i])
                                               : fma(weight, from.values[i], to.values[i]);
    }
  }

  __device__ void add_terms(Partial<Float>& partial, Positions range, std::int64_t col) const {
#pragma unroll 1
    for (std::int64_t at = range.begin; at < range.end; at += loads_at_once) {
      std::int64_t rows[loads_at_once];
      PackBits<Float> loaded[loads_at_once] = {};
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) rows[i] = at + i < range.end ? bags.index(at + i) : -1;
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (bags.is_member(rows[i])) loaded[i] = table.load(rows[i], col);
      }
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (!bags.is_member(rows[i])) continue;
        add(partial.pack, bags.weight<Float>(at + i), table.widened(loaded[i]));
        ++partial.terms;
      }
    }
  }

  /// The numbers of the chunks that a bag takes from the earlier step.
  [[nodiscard]] __device__ Positions chunks_in(Positions bag) const {
    if (bag.size() <= longest_short_bag) return {};
    const std::int64_t first = divide_up(bag.begin, chunk_size);
    return {first, max(first, bag.end / chunk_size)};
  }
};

template <class Float>
struct PoolChunks {
  static constexpr Family family = Family::embeddings;

  Pooling<Float> pooling;

  __device__ void run(const Step& step) const {
    const Bags& bags = pooling.bags;
    const std::int64_t packs = pooling.table.packs();
    const std::int64_t size = pooling.chunk_size;
    for_each_job(step, {0, bags.indices.rows / size * packs}, [&](std::int64_t job) {
      const std::int64_t chunk = job / packs;
      const Positions wanted = pooling.chunks_in(bags.positions(bag_at(bags, chunk * size)));
      if (chunk < wanted.begin || chunk >= wanted.end) return;
      Partial<Float> partial = pooling.nothing();
      pooling.add_terms(partial, {chunk * size, (chunk + 1) * size}, job % packs * Pack<Float>::cols);
      step.data(pooling.partials)[job] = partial;
    });
  }
};

template <class Float>
struct PoolBags {
  static constexpr Family family = Family::embeddings;

  Pooling<Float> pooling;
  PackMatrix<Float> output;
  Verdict verdict;

  __device__ void run(const Step& step) const {
    if (verdict.failed(step)) return;
    const std::int64_t packs = output.packs();
    for_each_job(step, {0, pooling.bags.count() * packs}, [&](std::int64_t job) {
      const std::int64_t bag = job / packs;
      const std::int64_t pack = job - bag * packs;
      output.store(bag, pack * Pack<Float>::cols, finished(pool(step, pooling.bags.positions(bag), pack)));
    });
  }

  /// Takes the terms before the bag's chunks, the chunks, and the terms after them.
  [[nodiscard]] __device__ Partial<Float> pool(const Step& step, Positions range, std::int64_t pack) const {
    Partial<Float> total = pooling.nothing();
    Positions chunks = pooling.chunks_in(range);
#pragma unroll 1
    while (true) {
      const std::int64_t end = chunks.size() == 0 ? range.end : chunks.begin * pooling.chunk_size;
      pooling.add_terms(total, {range.begin, end}, pack * Pack<Float>::cols);
      if (chunks.size() == 0) return total;
      range.begin = chunks.end * pooling.chunk_size;
#pragma unroll 2
      for (; chunks.begin < chunks.end; ++chunks.begin) {
        const Partial<Float> partial = step.data(pooling.partials)[chunks.begin * output.packs() + pack];
        pooling.add(total.pack, 1, partial.pack);
        total.terms += partial.terms;
      }
    }
  }

  [[nodiscard]] __device__ Pack<Float> finished(Partial<Float> total) const {
    if (total.terms == 0) return {};
    if (pooling.bags.mode == BagMode::mean) {
#pragma unroll
      for (Float& value : total.pack.values) value /= static_cast<Float>(total.terms);
    }
    return total.pack;
  }
};

}  // namespace bags

struct EmbeddingBagOps {
  template <class Float>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const plugin::Bags given = bags::countable_bags_of(item);
    const auto table = bags::PackMatrix<Float>::of(given.table);
    const std::int64_t count = given.indices.rows;
    // With the root, a chunk's thread and that of the longest bag have equal work.
    const std::int64_t chunk_size = std::max<std::int64_t>(256, std::llround(std::sqrt(static_cast<double>(count))));
    const std::int64_t longest = given.offsets.rows == 0 ? given.fixed_size : count;
    const bool may_be_long = given.count() > 0 && longest > bags::longest_short_bag;
    const std::int64_t partials = may_be_long ? count / chunk_size * table.packs() : 0;
    const bags::Pooling<Float> pooling{given, table, chunk_size, recorder.scratch<bags::Partial<Float>>(partials)};

    // The chunks go to scratch memory, so they need not wait for the verdict.
    Work first = bags::Check::work_for(given);
    if (partials > 0) {
      first.threads = block_threads;
      first.parts = std::max(first.parts, bags::work_for_jobs(partials, 1).parts);
    }
    const bags::Verdict verdict = bags::Check::record(item, first, recorder);
    first.follows_by_part = true;
    if (partials > 0) recorder.add(bags::PoolChunks<Float>{pooling}, first);

    const std::int64_t jobs = given.count() * table.packs();
    const double trips = 2 + 2.0 * static_cast<double>(given.fixed_size) / bags::loads_at_once;
    if (jobs == 0) return;
    recorder.add(bags::PoolBags<Float>{pooling, bags::PackMatrix<Float>::of(given.pooled), verdict},
                 bags::work_for_jobs(jobs, trips));
  }

  static constexpr KernelOp ops[] = {
      {plugin::supported_op(SHEAF_OP_EMBEDDING_BAG, f16_bf16_f32), encode<float>},
      {plugin::supported_op(SHEAF_OP_EMBEDDING_BAG_F64, type_set(DataType::f64)), encode<double>}};
};

}  // namespace sheaf::cuda
