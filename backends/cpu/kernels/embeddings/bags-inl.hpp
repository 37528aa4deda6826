// What EmbeddingBag and ScatterAdd share: the check of an item's indices, and table rows as vectors of f32 or f64.
#if defined(SHEAF_CPU_BAGS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_BAGS
#undef SHEAF_CPU_BAGS
#else
#define SHEAF_CPU_BAGS
#endif

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/core/simd-inl.hpp"
#include "record.hpp"
#include "sheaf/plugin/helpers/embeddings/rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

using plugin::Bags;
using plugin::FloatFor;
using plugin::host_pointer;
using plugin::Positions;

// ---- Rows ----

/// Up to `Lanes` floats. A row that is no multiple of a vector ends with one that overlaps the one before, since AVX2
/// has no masked access to 16-bit elements.
template <class Float, int Lanes>
using FloatLanes = hn::CappedTag<Float, Lanes>;

template <class D, class T>
HWY_INLINE hn::Vec<D> load_floats(const T* from) {
  if constexpr (std::is_floating_point_v<T>) {
    return hn::LoadU(D(), from);
  } else if constexpr (lanes_of<D> == 1) {
    return hn::Set(D(), *from);
  } else {
    const auto bits = hn::LoadU(hn::Rebind<std::uint16_t, D>(), reinterpret_cast<const std::uint16_t*>(from));
    if constexpr (std::is_same_v<T, Float16>) {
      return hn::PromoteTo(D(), hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
    } else {
      return hn::BitCast(D(), hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
    }
  }
}

/// Rounds as element_cast does. `values` are results of arithmetic, so a NaN among them is quiet.
template <class D, class T>
HWY_INLINE void store_floats(hn::Vec<D> values, T* to) {
  if constexpr (std::is_floating_point_v<T>) {
    hn::StoreU(values, D(), to);
  } else if constexpr (lanes_of<D> == 1) {
    *to = T(hn::GetLane(values));
  } else {
    const hn::Rebind<std::uint16_t, D> halves;
    auto* to_bits = reinterpret_cast<std::uint16_t*>(to);
    if constexpr (std::is_same_v<T, Float16>) {
      hn::StoreU(hn::BitCast(halves, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), values)), halves, to_bits);
    } else {
      const hn::RebindToUnsigned<D> words;
      const auto bits = hn::BitCast(words, values);
      const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
      const auto rounded = hn::Add(bits, hn::Add(odd, hn::Set(words, 0x7FFF)));
      const auto kept = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(values)), bits, rounded);
      hn::StoreU(hn::TruncateTo(halves, hn::ShiftRight<16>(kept)), halves, to_bits);
    }
  }
}

/// Calls `choose` with the tag of the widest vector that fits `width` elements.
template <class Float, class Choose>
auto with_lanes_for(std::int64_t width, const Choose& choose) {
  constexpr int few = 16 / sizeof(Float);
  if (width >= 4 * few) return choose(FloatLanes<Float, 4 * few>());
  if (width >= 2 * few) return choose(FloatLanes<Float, 2 * few>());
  if (width >= few) return choose(FloatLanes<Float, few>());
  return choose(FloatLanes<Float, 1>());
}

/// False for f16 and bf16, whose arithmetic is in a wider type.
inline bool is_wide(const sheaf_operand& floats) { return floats.type == SHEAF_F32 || floats.type == SHEAF_F64; }
inline std::int64_t element_bytes(const sheaf_operand& floats) {
  if (floats.type == SHEAF_F64) return 8;
  return floats.type == SHEAF_F32 ? 4 : 2;
}
inline std::int64_t row_step(const sheaf_operand& floats) { return floats.row_stride * element_bytes(floats); }
inline std::int64_t col_step(const sheaf_operand& floats) { return floats.col_stride * element_bytes(floats); }
inline bool has_packed_rows(const sheaf_operand& matrix) { return matrix.cols == 1 || matrix.col_stride == 1; }

// ---- Prefetching ----

inline constexpr int max_rows_ahead = 64;

/// How many rows ahead to prefetch, when `cols` of each are used. 0 for a table that stays in a core's own caches.
///
/// A few KiB cover the wait for memory, and more only crowd the cache. Wide rows are read a part at a time, so they
/// get a least number of rows, as long as those fit.
inline int rows_ahead(const sheaf_operand& table, std::int64_t cols) {
  constexpr double cached_bytes = 512 << 10;
  constexpr std::int64_t bytes_ahead = 2 << 10;
  constexpr std::int64_t max_bytes_ahead = 32 << 10;
  constexpr std::int64_t min_rows_ahead = 16;
  const double bytes = static_cast<double>(table.rows) * static_cast<double>(table.cols) * element_bytes(table);
  if (bytes <= cached_bytes) return 0;
  const auto rows_in = [&](std::int64_t size) { return size / element_bytes(table) / cols; };
  const std::int64_t wanted = std::clamp<std::int64_t>(rows_in(bytes_ahead), min_rows_ahead, max_rows_ahead);
  return static_cast<int>(std::clamp<std::int64_t>(rows_in(max_bytes_ahead), 1, wanted));
}

/// Into the second-level cache, which can wait for many more lines at once than the first. `bound` is at least `count`;
/// a constant one unrolls the loop.
HWY_INLINE void prefetch_bytes(std::uintptr_t first, std::int64_t count, std::int64_t bound) {
  for (std::int64_t at = 0; at < bound; at += cache_line) __builtin_prefetch(host_pointer<void>(first + at), 0, 2);
  __builtin_prefetch(host_pointer<void>(first + count - 1), 0, 2);
}

// ---- Checks ----

/// False if each of the indices is a row of the table. It may be true for good ones.
template <class Index>
bool any_outside(const Index* indices, std::int64_t count, const Bags& bags) {
  using D = Wide<Index>;
  // Padding that the type cannot hold matches nothing, and 0 stands for that.
  const Index padding = bags.padded && std::in_range<Index>(bags.padding_index) ? bags.padding_index : 0;
  const Index last_row = std::min<std::int64_t>(bags.table.rows - 1, std::numeric_limits<Index>::max());
  auto bad = hn::FirstN(D(), 0);
  std::int64_t i = 0;
  for (; i + lanes<Index> <= count; i += lanes<Index>) {
    const auto given = hn::LoadU(D(), indices + i);
    const auto rows = hn::IfThenZeroElse(hn::Eq(given, hn::Set(D(), padding)), given);
    bad = hn::Or(bad, hn::Or(hn::Lt(rows, hn::Zero(D())), hn::Gt(rows, hn::Set(D(), last_row))));
  }
  const auto is_bad = [&](Index row) { return !bags.in_table(row) && !bags.is_padding(row); };
  return !hn::AllFalse(D(), bad) || std::any_of(indices + i, indices + count, is_bad);
}

inline bool may_have_bad_index(const Bags& bags, Positions range) {
  if (bags.indices.row_stride != 1) {
    bool bad = false;
    for (std::int64_t at = range.begin; at < range.end; ++at) bad |= bags.has_bad_index_at(at);
    return bad;
  }
  if (bags.indices.type == SHEAF_I32) {
    return any_outside(host_pointer<const std::int32_t>(bags.indices.address) + range.begin, range.size(), bags);
  }
  return any_outside(host_pointer<const std::int64_t>(bags.indices.address) + range.begin, range.size(), bags);
}

inline bool has_bad_offset(const Bags& bags, Positions range) {
  bool bad = false;
  for (std::int64_t at = range.begin; at < range.end; ++at) bad |= bags.has_bad_offset_at(at);
  return bad;
}

/// True if `test` is for any part of `range`. The parts of a long one are tested side by side.
inline bool for_any_part(bool (*test)(const Bags&, Positions), const Bags& bags, Positions range, Threads& threads) {
  constexpr std::int64_t part = 1 << 15;
  if (range.size() <= 2 * part) return test(bags, range);
  std::atomic<bool> found = false;
  threads.for_each(divide_up(range.size(), part), [&](std::int64_t i) {
    const std::int64_t begin = range.begin + i * part;
    if (test(bags, {begin, std::min(begin + part, range.end)})) found = true;
  });
  return found;
}

/// False, having failed the item, if an offset or an index is bad.
inline bool check_bags(const Bags& bags, std::uint32_t item, std::uint32_t op, const Context& context) {
  if (!for_any_part(has_bad_offset, bags, {0, bags.offsets.rows}, context.threads) &&
      !for_any_part(may_have_bad_index, bags, bags.positions(0, bags.count()), context.threads)) {
    return true;
  }
  const auto failure = plugin::first_failure(bags);
  if (failure) context.submission.fail(item, op, *failure);
  return !failure;
}

/// Of visiting one row of the table, which is seldom in the nearest cache.
inline double cost_of_row(const Bags& bags) {
  const double bytes = static_cast<double>(bags.width()) * element_bytes(bags.table);
  return 1 + cost::of_byte * bytes * (has_packed_rows(bags.table) ? 1 : 16);
}

inline double cost_of(const Bags& bags) {
  return 8 * cost::of_item + cost_of_row(bags) * (static_cast<double>(bags.indices.rows) + bags.count());
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
