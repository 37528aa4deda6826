// EmbeddingBag. A thread pools one quad of one bag, in order.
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

/// One quad of the result for some of a bag's terms.
struct Partial {
  Quad quad;
  std::int64_t terms;
};

/// What both steps know.
struct Pooling {
  Bags bags;
  QuadMatrix table;
  std::int64_t chunk_size;
  Scratch<Partial> partials;  ///< For each chunk, one for each quad.

  [[nodiscard]] __device__ Partial nothing() const {
    const float start = bags.mode == BagMode::max ? -INFINITY : 0;
    return {{{start, start, start, start}}, 0};
  }

  __device__ void add(Quad& to, float weight, const Quad& from) const {
#pragma unroll
    for (int i = 0; i < quad_cols; ++i) {
      to.values[i] = bags.mode == BagMode::max ? plugin::max_or_nan(to.values[i], weight * from.values[i])
                                               : fmaf(weight, from.values[i], to.values[i]);
    }
  }

  __device__ void add_terms(Partial& partial, Positions range, std::int64_t col) const {
#pragma unroll 1
    for (std::int64_t at = range.begin; at < range.end; at += loads_at_once) {
      std::int64_t rows[loads_at_once];
      QuadBits loaded[loads_at_once] = {};
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) rows[i] = at + i < range.end ? bags.index(at + i) : -1;
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (bags.is_member(rows[i])) loaded[i] = table.load(rows[i], col);
      }
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (!bags.is_member(rows[i])) continue;
        add(partial.quad, bags.weight(at + i), table.widened(loaded[i]));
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

struct PoolChunks {
  static constexpr Family family = Family::embeddings;

  Pooling pooling;

  __device__ void run(const Step& step) const {
    const Bags& bags = pooling.bags;
    const std::int64_t quads = pooling.table.quads();
    const std::int64_t size = pooling.chunk_size;
    for_each_job(step, {0, bags.indices.rows / size * quads}, [&](std::int64_t job) {
      const std::int64_t chunk = job / quads;
      const Positions wanted = pooling.chunks_in(bags.positions(bag_at(bags, chunk * size)));
      if (chunk < wanted.begin || chunk >= wanted.end) return;
      Partial partial = pooling.nothing();
      pooling.add_terms(partial, {chunk * size, (chunk + 1) * size}, job % quads * quad_cols);
      step.data(pooling.partials)[job] = partial;
    });
  }
};

struct PoolBags {
  static constexpr Family family = Family::embeddings;

  Pooling pooling;
  QuadMatrix output;
  Verdict verdict;

  __device__ void run(const Step& step) const {
    if (verdict.failed(step)) return;
    const std::int64_t quads = output.quads();
    for_each_job(step, {0, pooling.bags.count() * quads}, [&](std::int64_t job) {
      const std::int64_t bag = job / quads;
      const std::int64_t quad = job - bag * quads;
      output.store(bag, quad * quad_cols, finished(pool(step, pooling.bags.positions(bag), quad)));
    });
  }

  /// Takes the terms before the bag's chunks, the chunks, and the terms after them.
  [[nodiscard]] __device__ Partial pool(const Step& step, Positions range, std::int64_t quad) const {
    Partial total = pooling.nothing();
    Positions chunks = pooling.chunks_in(range);
#pragma unroll 1
    while (true) {
      const std::int64_t end = chunks.size() == 0 ? range.end : chunks.begin * pooling.chunk_size;
      pooling.add_terms(total, {range.begin, end}, quad * quad_cols);
      if (chunks.size() == 0) return total;
      range.begin = chunks.end * pooling.chunk_size;
#pragma unroll 2
      for (; chunks.begin < chunks.end; ++chunks.begin) {
        const Partial partial = step.data(pooling.partials)[chunks.begin * output.quads() + quad];
        pooling.add(total.quad, 1, partial.quad);
        total.terms += partial.terms;
      }
    }
  }

  [[nodiscard]] __device__ Quad finished(Partial total) const {
    if (total.terms == 0) return {};
    if (pooling.bags.mode == BagMode::mean) {
#pragma unroll
      for (float& value : total.quad.values) value /= static_cast<float>(total.terms);
    }
    return total.quad;
  }
};

}  // namespace bags

struct EmbeddingBagOps {
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const plugin::Bags given = bags::countable_bags_of(item);
    const bags::QuadMatrix table = bags::QuadMatrix::of(given.table);
    const std::int64_t count = given.indices.rows;
    // With the root, a chunk's thread and that of the longest bag have equal work.
    const std::int64_t chunk_size = std::max<std::int64_t>(256, std::llround(std::sqrt(static_cast<double>(count))));
    const std::int64_t longest = given.offsets.rows == 0 ? given.fixed_size : count;
    const bool may_be_long = given.count() > 0 && longest > bags::longest_short_bag;
    const std::int64_t partials = may_be_long ? count / chunk_size * table.quads() : 0;
    const bags::Pooling pooling{given, table, chunk_size, recorder.scratch<bags::Partial>(partials)};

    // The chunks go to scratch memory, so they need not wait for the verdict.
    Work first = bags::Check::work_for(given);
    if (partials > 0) {
      first.threads = block_threads;
      first.parts = std::max(first.parts, bags::work_for_jobs(partials, 1).parts);
    }
    const bags::Verdict verdict = bags::Check::record(item, first, recorder);
    first.follows_by_part = true;
    if (partials > 0) recorder.add(bags::PoolChunks{pooling}, first);

    const std::int64_t jobs = given.count() * table.quads();
    const double trips = 2 + 2.0 * static_cast<double>(given.fixed_size) / bags::loads_at_once;
    if (jobs == 0) return;
    recorder.add(bags::PoolBags{pooling, bags::QuadMatrix::of(given.pooled), verdict},
                 bags::work_for_jobs(jobs, trips));
  }

  static constexpr KernelOp ops[] = {{plugin::supported_op(SHEAF_OP_EMBEDDING_BAG, f16_bf16_f32), encode}};
};

}  // namespace sheaf::cuda
