// EmbeddingBag. A kernel pools a tile of columns in registers, for a window of bags at a time.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "kernels/encoders.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/embeddings/embedding_bag.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/embeddings/bags-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

static_assert(std::endian::native == std::endian::little, "Terms::row reads the low half of an i64");

/// Indices and their weights, from the start of a window. One set of kernels reads any type and stride of them.
template <class Float>
struct Terms {
  std::uintptr_t indices;
  std::int64_t index_step;  ///< In bytes.
  const Float* weights;
  std::int64_t weight_stride;
  std::int64_t readable;  ///< The indices that there are, which may go on after the window.

  /// Where the table has at most 2^32 rows, the first four bytes of a good index of either type are its value.
  template <class Row>
  [[nodiscard]] HWY_INLINE std::uint64_t row(std::int64_t term) const {
    Row row;
    std::memcpy(&row, host_pointer<const void>(indices + term * index_step), sizeof row);
    return row;
  }

  /// Among so many scattered rows, the processor loses track of the indices, and every later prefetch waits for them.
  HWY_INLINE void prefetch_after(std::int64_t term) const { prefetch(indices + (term + 256) * index_step); }
};

bool has_huge_table(const Bags& bags) { return bags.table.rows > std::int64_t{1} << 32; }

constexpr int max_terms = 1024;
constexpr int max_bags = 256;

/// Some whole bags, or a piece of one.
template <class Float>
struct Window {
  Terms<Float> terms;
  int bags;
  int starts[max_bags + 1];
  std::int64_t prefetched = 0;  ///< The terms that the window before has prefetched.
  // For terms that the kernels cannot read in place.
  std::uint64_t rows[max_terms];
  Float weights[max_terms];

  [[nodiscard]] int size() const { return starts[bags]; }
};

/// Some columns of the table, and where their results go.
struct Tile {
  std::uintptr_t from;      ///< In row 0.
  std::uint64_t from_step;  ///< In bytes, from one row to the next.
  std::uint64_t last_row;
  std::int64_t last_vector;  ///< In elements, from the start of the tile.
  std::uintptr_t to;
  std::int64_t to_step;  ///< In bytes, from one bag to the next.
  bool to_wide;          ///< The results have the arithmetic's type, and otherwise the table's.
  bool mean;
  int ahead;  ///< In rows, for prefetching.
};

// ---- Kernels ----

struct Sum {
  static constexpr float start = 0;
  static constexpr int max_vectors = 8;

  template <class V>
  static HWY_INLINE V add(V so_far, V weight, V row) {
    return hn::MulAdd(weight, row, so_far);
  }
};

struct Max {
  static constexpr float start = -std::numeric_limits<float>::infinity();
  static constexpr int max_vectors = 4;

  template <class V>
  static HWY_INLINE V add(V so_far, V weight, V row) {
    const V term = hn::Mul(weight, row);
    return hn::IfThenElse(hn::Or(hn::Gt(term, so_far), hn::IsNaN(term)), term, so_far);
  }
};

/// Where a vector of the tile starts. The last may overlap the one before.
template <class D, int Vectors>
HWY_INLINE std::int64_t column_of(int vector, const Tile& tile) {
  return vector + 1 < Vectors ? vector * lanes_of<D> : tile.last_vector;
}

template <class D, class T, int Vectors>
HWY_INLINE void store_tile(const hn::Vec<D> (&results)[Vectors], const Tile& tile, int bag) {
  const std::uintptr_t to = tile.to + bag * tile.to_step;
  for (int i = 0; i < Vectors; ++i) store_floats<D>(results[i], host_pointer<T>(to) + column_of<D, Vectors>(i, tile));
}

template <class Reduce, class T, class D, int Vectors, class Row = std::uint32_t>
void pool_tile(const Window<FloatFor<T>>& window, int first_bag, int last_bag, const Tile& given) {
  using Float = FloatFor<T>;
  const Tile tile = given;  // copies stay in registers
  const Terms<Float> terms = window.terms;
  const auto column = [&](int vector) HWY_ATTR { return column_of<D, Vectors>(vector, tile); };
  const std::int64_t bytes = sizeof(T) * (tile.last_vector + lanes_of<D>);
  const std::int64_t prefetching = tile.ahead == 0 ? 0 : terms.readable - tile.ahead;

  for (int bag = first_bag; bag < last_bag; ++bag) {
    const std::int64_t begin = window.starts[bag];
    const std::int64_t end = window.starts[bag + 1];
    hn::Vec<D> results[Vectors];
    for (auto& result : results) result = hn::Set(D(), begin == end ? 0 : Float{Reduce::start});
    const auto add = [&](std::int64_t term) HWY_ATTR {
      const T* row =
          host_pointer<const T>(tile.from + std::min(terms.template row<Row>(term), tile.last_row) * tile.from_step);
      const auto weight = hn::Set(D(), terms.weights[term * terms.weight_stride]);
      for (int i = 0; i < Vectors; ++i) results[i] = Reduce::add(results[i], weight, load_floats<D>(row + column(i)));
    };

    std::int64_t term = begin;
    for (const std::int64_t stop = std::min(end, prefetching); term < stop; ++term) {
      const std::uintptr_t later = tile.from + terms.template row<Row>(term + tile.ahead) * tile.from_step;
      prefetch_bytes(later, bytes, sizeof(T) * lanes_of<D> * Vectors);
      terms.prefetch_after(term);
      add(term);
    }
    for (; term < end; ++term) add(term);

    if (tile.mean && end - begin > 1) {
      for (auto& result : results) result = hn::Div(result, hn::Set(D(), static_cast<Float>(end - begin)));
    }
    if (std::is_same_v<T, Float> || tile.to_wide) {
      store_tile<D, Float>(results, tile, bag);
    } else {
      store_tile<D, T>(results, tile, bag);
    }
  }
}

/// The kernels for one reduction, element type and size of vector.
template <class Float>
struct TileKernels {
  using Kernel = void (*)(const Window<Float>& window, int first_bag, int last_bag, const Tile& tile);

  std::array<Kernel, Sum::max_vectors> by_vectors;  ///< From one vector up.
  int max_vectors;
  int lanes;
};

template <class Reduce, class T, class D, int... Less>
const TileKernels<FloatFor<T>>* list_kernels(std::integer_sequence<int, Less...>) {
  static constexpr TileKernels<FloatFor<T>> kernels{
      {pool_tile<Reduce, T, D, Less + 1>...}, sizeof...(Less), lanes_of<D>};
  return &kernels;
}

/// A narrower vector than the widest is for rows that two of it cover. One lane is also for rows with a stride.
template <class Reduce, class T, class D>
const TileKernels<FloatFor<T>>* kernels_of() {
  using Float = FloatFor<T>;
  constexpr bool widest = lanes_of<D> == lanes<Float>;
  constexpr int narrow_vectors = lanes_of<D> == 1 ? 1 : 2;
  constexpr int wide_vectors = lanes_of<D> == 1 ? 4 : Reduce::max_vectors;
  constexpr int vectors = widest ? wide_vectors : narrow_vectors;
  return list_kernels<Reduce, T, FloatLanes<Float, lanes_of<D>>>(std::make_integer_sequence<int, vectors>());
}

template <class Reduce, class T>
const TileKernels<FloatFor<T>>* kernels_for(const Bags& bags) {
  using Float = FloatFor<T>;
  static constexpr TileKernels<Float> huge{{pool_tile<Reduce, T, FloatLanes<Float, 1>, 1, std::uint64_t>}, 1, 1};
  if (has_huge_table(bags)) return &huge;
  return with_lanes_for<Float>(has_packed_rows(bags.table) ? bags.width() : 1,
                               []<class D>(D) { return kernels_of<Reduce, T, D>(); });
}

// ---- Windows ----

/// For weights in f16 or bf16.
void widen_weights(const Bags& bags, std::int64_t first, Window<float>& window) {
  int term = 0;
  if (bags.weights.row_stride == 1) {
    visit_type<f16_bf16>(static_cast<DataType>(bags.weights.type), [&]<class T>(T) HWY_ATTR {
      const T* from = host_pointer<const T>(bags.weights.address) + first;
      for (; term + lanes<float> <= window.size(); term += lanes<float>) {
        store_floats<Wide<float>>(load_floats<Wide<float>>(from + term), window.weights + term);
      }
    });
  }
  for (; term < window.size(); ++term) window.weights[term] = bags.weight<float>(first + term);
  window.terms.weights = window.weights;
  window.terms.weight_stride = 1;
}

/// Copies the terms that are not padding into the window.
template <class Float>
void keep_members(const Bags& given, std::int64_t first, Window<Float>& window) {
  const Bags bags = given;  // copies stay in registers
  const Terms<Float> all = window.terms;
  int term = 0;
  int kept = 0;
  for (int bag = 1; bag <= window.bags; ++bag) {
    for (const int end = window.starts[bag]; term < end; ++term) {
      const std::int64_t row = bags.index(first + term);
      window.rows[kept] = row;
      window.weights[kept] = all.weights[term * all.weight_stride];
      kept += static_cast<int>(bags.is_member(row));
    }
    window.starts[bag] = kept;
  }
  window.terms = {reinterpret_cast<std::uintptr_t>(window.rows), sizeof window.rows[0], window.weights, 1, kept};
  window.prefetched = 0;
}

/// Finds the terms of a window whose `starts` count from the position `first`.
template <class Float>
void find_terms(const Bags& bags, std::int64_t first, Window<Float>& window) {
  static constexpr Float one = 1;
  const std::int64_t step = bags.indices.row_stride * (bags.indices.type == SHEAF_I64 ? 8 : 4);
  window.terms = {bags.indices.address + first * step, step, &one, 0, bags.indices.rows - first};
  if (is_wide(bags.weights)) {
    window.terms.weights = host_pointer<const Float>(bags.weights.address + first * row_step(bags.weights));
    window.terms.weight_stride = bags.weights.row_stride;
  } else if constexpr (std::is_same_v<Float, float>) {
    if (bags.weights.rows != 0) widen_weights(bags, first, window);
  }
  if (bags.padded || bags.table.rows == 0 || has_huge_table(bags)) keep_members(bags, first, window);
}

/// Takes as many whole bags as fit, which is none if the first is too long.
template <class Float>
void fill_with_bags(const Bags& bags, std::int64_t first_bag, std::int64_t last_bag, Window<Float>& window) {
  const std::int64_t first = bags.start(first_bag);
  const std::int64_t most = std::min<std::int64_t>(last_bag - first_bag, max_bags);
  std::int64_t terms = 0;
  int count = 0;
  window.starts[0] = 0;
  while (count < most) {
    terms = std::max(terms, bags.start(first_bag + count + 1) - first);
    if (terms > max_terms) break;
    window.starts[++count] = static_cast<int>(terms);
  }
  window.bags = count;
  find_terms(bags, first, window);
}

template <class Float>
void fill_with_piece(const Bags& bags, Positions piece, Window<Float>& window) {
  window.starts[0] = 0;
  window.starts[1] = static_cast<int>(piece.size());
  window.bags = 1;
  find_terms(bags, piece.begin, window);
}

// ---- Items ----

template <class Float>
struct BagRecord : Record {
  Bags bags;
  const TileKernels<Float>* kernels;
  std::uint32_t op;
};

/// Where a group of bags ends. Wide rows take several passes, and over a few rows those still read memory in order.
template <class Float>
int end_of_group(const Window<Float>& window, int first_bag) {
  constexpr int min_terms = 16;
  int bag = first_bag + 1;
  while (bag < window.bags && window.starts[bag] - window.starts[first_bag] < min_terms) ++bag;
  return bag;
}

/// Pools `cols` columns of each bag in the window, from `first_col`, into the packed rows that `tile` points to.
template <class Float>
void pool_window(const BagRecord<Float>& record, Window<Float>& window, std::int64_t first_col, std::int64_t cols,
                 Tile tile) {
  const sheaf_operand& table = record.bags.table;
  const TileKernels<Float>& kernels = *record.kernels;
  const std::int64_t tile_cols = has_packed_rows(table) ? kernels.max_vectors * kernels.lanes : 1;
  const std::uintptr_t from = table.address + first_col * col_step(table);
  const std::uintptr_t to = tile.to;
  tile.from_step = row_step(table);
  tile.last_row = table.rows - 1;
  tile.ahead = rows_ahead(table, cols);

  const std::int64_t packed_bytes = (has_packed_rows(table) ? cols : 1) * element_bytes(table);
  for (std::int64_t term = window.prefetched; term < std::min(tile.ahead, window.size()); ++term) {
    prefetch_bytes(from + window.terms.template row<std::uint32_t>(term) * tile.from_step, packed_bytes, packed_bytes);
  }
  window.prefetched = tile.ahead;

  for (int bag = 0, end = 0; bag < window.bags; bag = end) {
    end = cols <= tile_cols ? window.bags : end_of_group(window, bag);
    for (std::int64_t col = 0; col < cols; col += tile_cols) {
      const auto length = static_cast<int>(std::min(tile_cols, cols - col));
      tile.from = from + col * col_step(table);
      tile.last_vector = length - kernels.lanes;
      tile.to = to + col * (tile.to_wide ? sizeof(Float) : element_bytes(table));
      kernels.by_vectors[(length - 1) / kernels.lanes](window, bag, end, tile);
    }
  }
}

/// Some columns of the result for some of a bag's terms.
template <class Float>
struct Partial {
  static constexpr std::int64_t max_cols = 128;

  Float values[max_cols];
  std::int64_t terms;

  void add(const Partial& next, std::int64_t cols, bool max) {
    if (terms == 0) {
      std::copy_n(next.values, cols, values);
    } else if (next.terms != 0) {
      for (std::int64_t i = 0; i < cols; ++i)
        values[i] = max ? plugin::max_or_nan(values[i], next.values[i]) : values[i] + next.values[i];
    }
    terms += next.terms;
  }
};

template <class Float>
void pool_part(const BagRecord<Float>& record, Positions part, std::int64_t first_col, std::int64_t cols,
               Partial<Float>& total) {
  Window<Float> window;
  Partial<Float> piece;
  Tile tile{};
  tile.to = reinterpret_cast<std::uintptr_t>(piece.values);
  tile.to_wide = true;
  total.terms = 0;
  do {
    const std::int64_t end = std::min(part.begin + max_terms, part.end);
    fill_with_piece(record.bags, {part.begin, end}, window);
    pool_window(record, window, first_col, cols, tile);
    piece.terms = window.size();
    total.add(piece, cols, record.bags.mode == BagMode::max);
    part.begin = end;
  } while (part.begin < part.end);
}

/// For a bag that no window holds, or an output with a stride. A long bag is pooled in parts, which depend on its
/// length alone and so give the same bits on any number of threads.
template <class Float>
HWY_NOINLINE void pool_alone(const BagRecord<Float>& record, std::int64_t bag, Threads& threads) {
  constexpr std::int64_t max_parts = 64;
  constexpr std::int64_t min_part_terms = 4 * max_terms;
  const Bags& bags = record.bags;
  const Positions range = bags.positions(bag);
  const std::int64_t parts = std::clamp<std::int64_t>(range.size() / min_part_terms, 1, max_parts);
  const std::int64_t each = range.size() / parts;
  const std::int64_t cols = std::min(bags.width(), Partial<Float>::max_cols);
  std::array<Partial<Float>, max_parts> partials;

  for (std::int64_t next = 0; next < bags.width(); next += cols) {
    const std::int64_t first_col = std::min(next, bags.width() - cols);
    threads.for_each(parts, [&](std::int64_t part) {
      const std::int64_t begin = range.begin + part * each;
      pool_part(record, {begin, part + 1 < parts ? begin + each : range.end}, first_col, cols, partials[part]);
    });
    Partial<Float>& total = partials[0];
    for (std::int64_t part = 1; part < parts; ++part) total.add(partials[part], cols, bags.mode == BagMode::max);
    const auto divisor = static_cast<Float>(bags.mode == BagMode::mean ? std::max<std::int64_t>(total.terms, 1) : 1);
    for (std::int64_t i = 0; i < cols; ++i) {
      const std::int64_t at = bag * bags.pooled.row_stride + (first_col + i) * bags.pooled.col_stride;
      plugin::store_float(bags.pooled.address, bags.pooled.type, at, total.values[i] / divisor);
    }
  }
}

template <class Float>
void pool_bags(const BagRecord<Float>& record, std::int64_t bag, std::int64_t last_bag, Threads& threads) {
  const Bags& bags = record.bags;
  Window<Float> window;
  Tile tile{};
  tile.to_step = row_step(bags.pooled);
  tile.to_wide = is_wide(bags.pooled);
  tile.mean = bags.mode == BagMode::mean;
  while (bag < last_bag) {
    window.bags = 0;
    if (has_packed_rows(bags.pooled)) fill_with_bags(bags, bag, last_bag, window);
    if (window.bags == 0) {
      pool_alone(record, bag++, threads);
    } else {
      tile.to = bags.pooled.address + bag * tile.to_step;
      pool_window(record, window, 0, bags.width(), tile);
      bag += window.bags;
    }
  }
}

/// The first bag of a task. Tasks have about equal numbers of bags and indices together, however long each bag is.
std::int64_t first_bag_of(const Bags& bags, std::int64_t task, std::int64_t tasks) {
  if (task == tasks) return bags.count();
  const auto work_before = [&](std::int64_t bag) { return static_cast<double>(bags.start(bag)) + bag; };
  const double wanted = work_before(0) + (work_before(bags.count()) - work_before(0)) / tasks * task;
  std::int64_t low = 0;
  for (std::int64_t high = bags.count(); low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (work_before(middle) < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <class Float>
void run_embedding_bag(Record& base, const Context& context) {
  const auto& record = static_cast<BagRecord<Float>&>(base);
  const Bags& bags = record.bags;
  if (!check_bags(bags, record.item, record.op, context) || bags.width() == 0) return;
  const double work = cost_of(bags);
  if (work < cost::worth_sharing) return pool_bags(record, 0, bags.count(), context.threads);
  const auto tasks = static_cast<std::int64_t>(std::min(work / cost::of_task, 16.0 * context.threads.count()));
  context.threads.for_ranges(tasks, [&](std::int64_t begin, std::int64_t end) {
    pool_bags(record, first_bag_of(bags, begin, tasks), first_bag_of(bags, end, tasks), context.threads);
  });
}

void encode_embedding_bag(const plugin::Item& item, Recorder& recorder) {
  const Bags bags = plugin::bags_of(item);
  visit_type<plugin::table_types>(item.type(), [&]<class T>(T) {
    auto& record = recorder.add<BagRecord<FloatFor<T>>>(run_embedding_bag<FloatFor<T>>);
    record.bags = bags;
    record.kernels = bags.mode == BagMode::max ? kernels_for<Max, T>(bags) : kernels_for<Sum, T>(bags);
    record.op = item.op();
  });
  recorder.add_cost(cost_of(bags));
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration embedding_bag_op(SHEAF_OP_EMBEDDING_BAG, f16_bf16_f32, SHEAF_ENCODERS(encode_embedding_bag));
const Registration embedding_bag_f64_op(SHEAF_OP_EMBEDDING_BAG_F64, type_set(DataType::f64),
                                        SHEAF_ENCODERS(encode_embedding_bag));
}  // namespace sheaf::cpu
#endif
