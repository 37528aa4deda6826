// ScatterAdd. The updates are listed and sorted by row, stably. A thread then applies all those of one pack of one row
// in order, in f32 or f64, and stores the pack once. So repeated rows need no atomics, and are rounded once.
#pragma once

#include <cstdint>

#include "kernels/embeddings/bags.cuh"
#include "kernels/embeddings/sort_updates.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {
namespace bags {

/// For a mean with padding. Each part is a warp, and takes a bag at a time.
struct CountMembers {
  static constexpr Family family = Family::embeddings;

  Bags bags;
  Scratch<std::int64_t> members;

  __device__ void run(const Step& step) const {
    const Team warp(warp_threads);
    for (std::int64_t bag = step.part(); bag < bags.count(); bag += step.parts()) {
      const Positions range = bags.positions(bag);
      std::int64_t found = 0;
      for (std::int64_t at = range.begin + warp.rank(); at < range.end; at += warp_threads) {
        found += static_cast<int>(!bags.is_padding(bags.index(at)));
      }
      found = warp.sum(found);
      if (warp.rank() == 0) step.data(members)[bag] = found;
    }
  }
};

/// Makes an update of each index. One that has no effect gets the row after the table's last, and so is sorted last.
template <class Float>
struct ListUpdates {
  static constexpr Family family = Family::embeddings;

  Bags bags;
  Real<Float> alpha;
  Scratch<std::int64_t> members;
  Scratch<Update> updates;

  __device__ void run(const Step& step) const {
    const Float scale = Step::value(alpha);
    const Positions used = scale == 0 ? Positions{} : bags.positions(0, bags.count());
    for_each_job(step, {0, bags.indices.rows}, [&](std::int64_t at) {
      const std::int64_t row = at >= used.begin && at < used.end ? bags.index(at) : -1;
      Update update{bags.table.rows, 0, {}};
      if (bags.is_member(row)) {
        const std::int64_t bag = bag_at(bags, at);
        update = {row, bag, Factor::of(scale / static_cast<Float>(divisor(step, bag)) * bags.weight<Float>(at))};
      }
      step.data(updates)[at] = update;
    });
  }

  [[nodiscard]] __device__ std::int64_t divisor(const Step& step, std::int64_t bag) const {
    if (bags.mode != BagMode::mean) return 1;
    return bags.padded ? step.data(members)[bag] : bags.positions(bag).size();
  }
};

template <class Float>
struct ApplyUpdates {
  static constexpr Family family = Family::embeddings;

  PackMatrix<Float> table;
  PackMatrix<Float> values;
  std::int64_t table_rows;
  Scratch<Update> sorted;
  std::int64_t count;
  Verdict verdict;

  /// The threads of each row's first update do the work of all.
  __device__ void run(const Step& step) const {
    if (verdict.failed(step)) return;
    const Update* updates = step.data(sorted);
    const std::int64_t packs = table.packs();
    for_each_job(step, {0, count * packs}, [&](std::int64_t job) {
      const std::int64_t first = job / packs;
      const std::int64_t row = updates[first].row;
      if (row == table_rows || (first > 0 && updates[first - 1].row == row)) return;
      update_pack(updates + first, count - first, row, (job - first * packs) * Pack<Float>::cols);
    });
  }

  __device__ void update_pack(const Update* updates, std::int64_t left, std::int64_t row, std::int64_t col) const {
    Pack<Float> pack = table.widened(table.load(row, col));
#pragma unroll 1
    for (int found = loads_at_once; found == loads_at_once; updates += found, left -= found) {
      PackBits<Float> loaded[loads_at_once] = {};
      found = 0;
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) found += static_cast<int>(i < left && updates[i].row == row);
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (i < found) loaded[i] = values.load(updates[i].bag, col);
      }
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (i < found) add(pack, updates[i].factor.as<Float>(), values.widened(loaded[i]));
      }
    }
    table.store(row, col, pack);
  }

  __device__ static void add(Pack<Float>& to, Float factor, const Pack<Float>& from) {
#pragma unroll
    for (int i = 0; i < Pack<Float>::cols; ++i) to.values[i] = fma(factor, from.values[i], to.values[i]);
  }
};

}  // namespace bags

struct ScatterAddOps {
  static Scratch<std::int64_t> record_members(const plugin::Bags& given, Recorder& recorder) {
    if (given.mode != BagMode::mean || !given.padded) return {};
    const auto members = recorder.scratch<std::int64_t>(given.count());
    const auto parts = static_cast<int>(std::min<std::int64_t>(divide_up(given.count(), 4), max_parts));
    recorder.add(bags::CountMembers{given, members}, {.parts = parts, .time = 8 * cost::of_trip});
    return members;
  }

  template <class Float>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const plugin::Bags given = bags::countable_bags_of(item);
    const std::int64_t count = given.indices.rows;
    if (count == 0 || given.count() == 0 || given.width() == 0) {
      bags::Check::record(item, bags::Check::work_for(given), recorder);
      return;
    }
    // Listing and sorting write only to scratch memory, so they need not wait for the verdict.
    const auto members = record_members(given, recorder);
    const auto listed = recorder.scratch<bags::Update>(count);
    Work listing = bags::work_for_jobs(std::max(count, given.offsets.rows), 4);
    const bags::Verdict verdict = bags::Check::record(item, listing, recorder);
    listing.follows_by_part = true;
    const Real<Float> alpha = recorder.real<Float>(plugin::arguments<schema::ScatterAdd>(item).alpha);
    recorder.add(bags::ListUpdates<Float>{given, alpha, members, listed}, listing);

    const auto sorted = bags::record_sort(listed, count, given.table.rows, recorder);
    const auto table = bags::PackMatrix<Float>::of(given.table);
    recorder.add(bags::ApplyUpdates<Float>{table, bags::PackMatrix<Float>::of(given.pooled), given.table.rows, sorted,
                                           count, verdict},
                 bags::work_for_jobs(count * table.packs(), 4));
  }

  static constexpr KernelOp ops[] = {
      {plugin::supported_op(SHEAF_OP_SCATTER_ADD, f16_bf16_f32), encode<float>},
      {plugin::supported_op(SHEAF_OP_SCATTER_ADD_F64, type_set(DataType::f64)), encode<double>}};
};

}  // namespace sheaf::cuda
