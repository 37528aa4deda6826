// ScatterAdd. Each element of the table has one owner among the threads, which applies its updates in order. So
// repeated rows need no locks or atomics.
//
// A table of f32 or f64 is updated in place: every owner walks all the indices, and makes its own updates. A row of f16
// or bf16 must be rounded only once, so its updates are first brought together, and then summed in a row of f32.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/embeddings/update_list.hpp"
#include "kernels/encoders.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/embeddings/scatter_add.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/embeddings/bags-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

// ---- Kernels ----

/// The columns that an owner updates.
struct Columns {
  std::int64_t first;
  std::int64_t count;
  std::int64_t row_stride;  ///< From one to the next in a row of the table, and in a row of the values.
  std::int64_t values_stride;
};

/// Some columns of a row. Only vectors of one lane meet a stride.
template <class D, class T>
struct Row {
  T* data;
  std::int64_t stride;

  Row(T* row, std::int64_t first_col, std::int64_t col_stride)
      : data(row + first_col * col_stride), stride(lanes_of<D> == 1 ? col_stride : 1) {}

  [[nodiscard]] HWY_INLINE hn::Vec<D> load(std::int64_t col) const { return load_floats<D>(data + col * stride); }
  HWY_INLINE void store(hn::Vec<D> floats, std::int64_t col) const { store_floats<D>(floats, data + col * stride); }
};

/// `to = from + factor * values`, where `to` may be `from`.
template <class D, class From, class Value, class To>
HWY_INLINE void add_row(Row<D, From> from, hn::TFromD<D> factor, Row<D, Value> values, Row<D, To> to,
                        std::int64_t cols) {
  const auto factors = hn::Set(D(), factor);
  const auto sum = [&](std::int64_t col) HWY_ATTR { return hn::MulAdd(factors, values.load(col), from.load(col)); };
  const std::int64_t last = cols - lanes_of<D>;
  const auto last_vector = sum(last);  // first, because it may overlap the one before
  for (std::int64_t col = 0; col < last; col += lanes_of<D>) to.store(sum(col), col);
  to.store(last_vector, last);
}

/// For an update that is not the first, whose rows are packed.
template <class T, class Value>
HWY_INLINE void prefetch_update(const UpdateIn<FloatFor<T>>* update, const Columns& columns) {
  const std::int64_t row_bytes = columns.count * sizeof(T);
  const std::int64_t values_bytes = columns.count * sizeof(Value);
  prefetch_bytes(update->row + columns.first * sizeof(T), row_bytes, row_bytes);
  if (update->values == update[-1].values) return;
  prefetch_bytes(update->values + columns.first * sizeof(Value), values_bytes, values_bytes);
}

/// Applies `count` updates, and meanwhile prefetches for those that come `ahead` later.
template <class Float>
using UpdateKernel = void (*)(const UpdateIn<Float>* updates, std::int64_t count, Columns columns, int ahead);

/// For a table of f32 or f64. `ahead` more updates must follow, which are only prefetched for.
template <class D, class T>
void apply_in_place(const UpdateIn<T>* updates, std::int64_t count, Columns columns, int ahead) {
  for (const UpdateIn<T>* update = updates; update != updates + count; ++update) {
    if (ahead != 0) prefetch_update<T, T>(update + ahead, columns);
    const Row<D, T> row(host_pointer<T>(update->row), columns.first, columns.row_stride);
    const Row<D, const T> values(host_pointer<const T>(update->values), columns.first, columns.values_stride);
    add_row(row, update->factor, values, row, columns.count);
  }
}

constexpr std::int64_t max_summed_cols = 1024;

/// For a table of f16 or bf16, in which each row's updates are neighbours, and at most `max_summed_cols` columns. A
/// row's first update reads it and its last one writes it. In between, it is held in f32.
template <class D, class T, class Value>
void apply_grouped(const Update* updates, std::int64_t count, Columns columns, int ahead) {
  alignas(cache_line) float held[max_summed_cols];
  const Row<D, float> sums(held, 0, 1);
  bool first = true;
  for (std::int64_t i = 0; i < count; ++i) {
    if (ahead != 0 && i + ahead < count) prefetch_update<T, Value>(updates + i + ahead, columns);
    const Update& update = updates[i];
    const Row<D, T> row(host_pointer<T>(update.row), columns.first, columns.row_stride);
    const Row<D, const Value> values(host_pointer<const Value>(update.values), columns.first, columns.values_stride);
    const bool last = i + 1 == count || updates[i + 1].row != update.row;
    if (first && last) {
      add_row(row, update.factor, values, row, columns.count);
    } else if (first) {
      add_row(row, update.factor, values, sums, columns.count);
    } else if (last) {
      add_row(sums, update.factor, values, row, columns.count);
    } else {
      add_row(sums, update.factor, values, sums, columns.count);
    }
    first = last;
  }
}

bool is_packed(const Bags& bags) { return has_packed_rows(bags.table) && has_packed_rows(bags.pooled); }

template <class T>
UpdateKernel<FloatFor<T>> choose_kernel(const Bags& bags) {
  using Float = FloatFor<T>;
  return with_lanes_for<Float>(is_packed(bags) ? bags.width() : 1, [&]<class D>(D) -> UpdateKernel<Float> {
    using Same = FloatLanes<Float, lanes_of<D>>;
    if constexpr (std::is_same_v<T, Float>) {
      return apply_in_place<Same, T>;
    } else {
      return is_wide(bags.pooled) ? apply_grouped<Same, T, float> : apply_grouped<Same, T, T>;
    }
  });
}

// ---- Owners ----

/// The part of the table that one thread updates: some columns, of the rows that fall to one of several owners.
struct Share {
  std::int64_t first_col;
  std::int64_t cols;
  std::uint32_t owner = 0;
  std::uint32_t owners = 1;
  int group_bits = 0;  ///< Short rows go to an owner in groups, so that threads seldom write to one cache line.

  /// In a table that is updated in place, a hash decides.
  [[nodiscard]] bool owns(std::int64_t row) const {
    const auto hash = static_cast<std::uint32_t>(row >> group_bits) * 0x9E37'79B1U;
    return (std::uint64_t{hash} * owners) >> 32U == owner;
  }
};

/// Divides the table among at most `threads`. Wide rows are cut too, which spreads the work on a frequent row.
class Division {
 public:
  Division(const Bags& bags, std::int64_t threads) : width_(bags.width()) {
    constexpr std::int64_t min_slab_cols = 256;
    constexpr std::int64_t min_group_bytes = 256;
    slabs_ = std::clamp<std::int64_t>(width_ / min_slab_cols, 1, threads);
    while (threads % slabs_ != 0) --slabs_;
    owners_ = threads / slabs_;
    const std::int64_t step = std::max(std::abs(row_step(bags.table)), element_bytes(bags.table));
    group_bits_ = std::bit_width(static_cast<std::uint64_t>((min_group_bytes - 1) / step));
  }

  [[nodiscard]] Share share(std::int64_t thread) const {
    const std::int64_t slab = thread % slabs_;
    return {first_col(slab), first_col(slab + 1) - first_col(slab), static_cast<std::uint32_t>(thread / slabs_),
            static_cast<std::uint32_t>(owners_), group_bits_};
  }

 private:
  [[nodiscard]] std::int64_t first_col(std::int64_t slab) const {
    return slab == slabs_ ? width_ : width_ / slabs_ / 32 * 32 * slab;
  }

  std::int64_t width_;
  std::int64_t slabs_;
  std::int64_t owners_;
  int group_bits_;
};

// ---- Items ----

template <class Float>
struct ScatterRecord : Record {
  Bags bags;
  sheaf_real alpha;
  UpdateKernel<Float> kernel;
  std::uint32_t op;
  std::size_t scratch;  ///< The block for the list of updates, if the item has one and is large.
};

/// Calls `visit(row, update)` for each index of the bags that is a member, in order.
template <class Index, class Float, class Visit>
HWY_INLINE void for_each_update(const Bags& given, Float alpha, const Visit& visit) {
  const Bags bags = given;  // a copy stays in registers
  const auto* indices = host_pointer<const Index>(bags.indices.address);
  const std::uint64_t table_step = row_step(bags.table);
  const std::uint64_t values_step = row_step(bags.pooled);
  std::int64_t at = bags.start(0);
  for (std::int64_t bag = 0; bag < bags.count(); ++bag) {
    const std::int64_t end = bags.start(bag + 1);
    const bool mean = bags.mode == BagMode::mean;
    const Float scale = mean ? alpha / static_cast<Float>(std::max<std::int64_t>(bags.members({at, end}), 1)) : alpha;
    for (; at < end; ++at) {
      const std::int64_t row = indices[at * bags.indices.row_stride];
      if (!bags.is_member(row)) continue;
      visit(row, {bags.table.address + row * table_step, bags.pooled.address + bag * values_step,
                  scale * bags.weight<Float>(at)});
    }
  }
}

Columns columns_of(const Bags& bags, std::int64_t first, std::int64_t count) {
  return {first, count, bags.table.col_stride, bags.pooled.col_stride};
}

int updates_ahead(const Bags& bags, std::int64_t cols) {
  return is_packed(bags) ? std::max(rows_ahead(bags.table, cols), rows_ahead(bags.pooled, cols)) : 0;
}

template <class Index, class Float>
void update_in_place(const ScatterRecord<Float>& record, Float alpha, Share share) {
  constexpr int capacity = 512;
  const Columns columns = columns_of(record.bags, share.first_col, share.cols);
  const int ahead = updates_ahead(record.bags, share.cols);
  UpdateIn<Float> updates[capacity + max_rows_ahead];
  int count = 0;
  for_each_update<Index>(record.bags, alpha, [&](std::int64_t row, const UpdateIn<Float>& update) HWY_ATTR {
    updates[count] = update;
    count += static_cast<int>(share.owns(row));
    if (count < capacity) return;
    // The last few wait for the next round, by when their rows have arrived.
    record.kernel(updates, capacity - ahead, columns, ahead);
    std::copy_n(updates + capacity - ahead, ahead, updates);
    count = ahead;
  });
  std::fill_n(updates + count, ahead, UpdateIn<Float>{record.bags.table.address, record.bags.pooled.address, 0});
  record.kernel(updates, count, columns, ahead);
}

/// The owners take equal parts of the list. Wide rows take several passes, of equal width.
void update_grouped(const ScatterRecord<float>& record, std::span<const Update> grouped, Share share) {
  const std::span<const Update> own = part_of(grouped, share.owner, share.owners);
  for (std::int64_t done = 0; done < share.cols;) {
    const std::int64_t left = share.cols - done;
    const std::int64_t cols = left / divide_up(left, max_summed_cols);
    record.kernel(own.data(), std::ssize(own), columns_of(record.bags, share.first_col + done, cols),
                  updates_ahead(record.bags, cols));
    done += cols;
  }
}

/// Only a large item shares out its work.
bool is_large(const Bags& bags) { return cost_of(bags) >= 2 * cost::worth_sharing; }

std::int64_t threads_for(const Bags& bags, const Threads& threads) {
  return is_large(bags)
             ? static_cast<std::int64_t>(std::min<double>(cost_of(bags) / cost::worth_sharing, threads.count()))
             : 1;
}

template <class Visit>
void for_each_share(const Bags& bags, Threads& threads, const Visit& visit) {
  const std::int64_t count = threads_for(bags, threads);
  if (count == 1) return visit({.first_col = 0, .cols = bags.width()});
  const Division division(bags, count);
  threads.for_each(count, [&](std::int64_t thread) { visit(division.share(thread)); });
}

template <class Index>
void scatter_grouped(const ScatterRecord<float>& record, float alpha, const Context& context) {
  const Bags& bags = record.bags;
  std::optional<ThreadScratch::Lease> lease;
  std::byte* memory =
      is_large(bags) ? context.scratch.block(record.scratch) : lease.emplace(context.thread_scratch).as<std::byte>();
  UpdateList list(memory, bags.indices.rows);
  for_each_update<Index>(bags, alpha, [&](std::int64_t /*row*/, const Update& update) { list.push_back(update); });
  const std::span<const Update> grouped =
      list.group_by_row(bags.table.rows, row_step(bags.table), context.threads, threads_for(bags, context.threads));
  for_each_share(bags, context.threads, [&](Share share) { update_grouped(record, grouped, share); });
}

template <class Index, class Float>
void scatter(const ScatterRecord<Float>& record, Float alpha, const Context& context) {
  if constexpr (std::is_same_v<Float, float>) {
    if (!is_wide(record.bags.table)) return scatter_grouped<Index>(record, alpha, context);
  }
  for_each_share(record.bags, context.threads, [&](Share share) { update_in_place<Index>(record, alpha, share); });
}

template <class Float>
void run_scatter_add(Record& base, const Context& context) {
  const auto& record = static_cast<ScatterRecord<Float>&>(base);
  const Bags& bags = record.bags;
  const auto alpha = plugin::host_value<Float>(record.alpha);
  if (!check_bags(bags, record.item, record.op, context) || bags.width() == 0 || alpha == 0) return;
  (bags.indices.type == SHEAF_I32 ? scatter<std::int32_t, Float> : scatter<std::int64_t, Float>)(record, alpha,
                                                                                                 context);
}

template <class T>
void record_scatter_add(const plugin::Item& item, Recorder& recorder) {
  const Bags bags = plugin::bags_of(item);
  auto& record = recorder.add<ScatterRecord<FloatFor<T>>>(run_scatter_add<FloatFor<T>>);
  record.bags = bags;
  record.alpha = arguments<schema::ScatterAdd>(item).alpha;
  record.kernel = choose_kernel<T>(bags);
  record.op = item.op();
  recorder.add_cost(cost_of(bags));
  if (is_wide(bags.table) || bags.width() == 0) return;

  const std::size_t list_bytes = UpdateList::bytes_for(bags.indices.rows);
  if (is_large(bags)) {
    record.scratch = recorder.reserve_scratch(list_bytes);
  } else {
    recorder.need_thread_scratch(list_bytes);
  }
}

void encode_scatter_add(const plugin::Item& item, Recorder& recorder) {
  visit_type<plugin::table_types>(item.type(), [&]<class T>(T) { record_scatter_add<T>(item, recorder); });
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration scatter_add_op(SHEAF_OP_SCATTER_ADD, f16_bf16_f32, SHEAF_ENCODERS(encode_scatter_add),
                                  {.taken = false});
const Registration scatter_add_f64_op(SHEAF_OP_SCATTER_ADD_F64, type_set(DataType::f64),
                                      SHEAF_ENCODERS(encode_scatter_add), {.taken = false});
}  // namespace sheaf::cpu
#endif
