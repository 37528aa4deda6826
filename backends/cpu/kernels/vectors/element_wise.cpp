// Axpy, scale, fill and copy. Each sets y from x, y and alpha, element by element, and they share one walk.
#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/core/matrix_blocks.hpp"
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vectors/element_wise.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/core/simd-inl.hpp"
#include "kernels/core/strided_copy-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

struct Axpy {
  static HWY_INLINE plugin::ElementUpdate read(const plugin::Item& item) {
    return plugin::element_update_of(item, SHEAF_OP_AXPY);
  }

  template <class Lanes, class V, class T>
  static HWY_INLINE V result(const Lanes& some, V alpha, const T* x, const T* y) {
    return hn::MulAdd(alpha, some.load(x), some.load(y));
  }
};

struct Scale {
  static HWY_INLINE plugin::ElementUpdate read(const plugin::Item& item) {
    return plugin::element_update_of(item, SHEAF_OP_SCALE);
  }

  template <class Lanes, class V, class T>
  static HWY_INLINE V result(const Lanes& some, V alpha, const T* /*x*/, const T* y) {
    return hn::Mul(alpha, some.load(y));
  }
};

struct Fill {
  static HWY_INLINE plugin::ElementUpdate read(const plugin::Item& item) {
    return plugin::element_update_of(item, SHEAF_OP_FILL);
  }

  template <class Lanes, class V, class T>
  static HWY_INLINE V result(const Lanes& /*some*/, V alpha, const T* /*x*/, const T* /*y*/) {
    return alpha;
  }
};

struct Copy {
  static HWY_INLINE plugin::ElementUpdate read(const plugin::Item& item) {
    const auto [from, to] = arguments<schema::Copy>(item);
    return {from, to, {}};
  }

  template <class Lanes, class V, class T>
  static HWY_INLINE V result(const Lanes& some, V /*alpha*/, const T* x, const T* /*y*/) {
    return some.load(x);
  }
};

template <class Op, class T>
constexpr bool has_no_effect(T alpha) {
  return std::is_same_v<Op, Axpy> && alpha == 0;
}

template <class Op, class Lanes, class V, class T>
HWY_INLINE void apply(const Lanes& some, V alpha, const T* x, T* y) {
  some.store(Op::result(some, alpha, x, y), y);
}

/// The whole, aligned vectors of y after the one that holds its first element. Returns where they end.
template <class Op, class V, class T>
HWY_INLINE std::int64_t apply_to_middle(V alpha, const T* x, T* y, std::int64_t length) {
  std::int64_t at = lanes<T> - lanes_before(y);
#pragma GCC unroll 2
  for (; at + lanes<T> <= length; at += lanes<T>) apply<Op>(AllLanes<Wide<T>>(), alpha, x + at, y + at);
  return at;
}

/// `length` is not 0.
template <class Op, class T>
HWY_INLINE void apply_packed(T alpha, const T* x, T* y, std::int64_t length) {
  using D = Wide<T>;
  const auto factor = hn::Set(D(), alpha);
  if (masks_are_slow && length >= lanes<T>) {
    // The vectors at both ends overlap the middle, so they are computed before it changes y.
    const AllLanes<D> all;
    const std::int64_t last = length - lanes<T>;
    const auto head = Op::result(all, factor, x, y);
    const auto tail = Op::result(all, factor, x + last, y + last);
    apply_to_middle<Op>(factor, x, y, length);
    all.store(head, y);
    all.store(tail, y + last);
    return;
  }
  const std::int64_t at = apply_to_middle<Op>(factor, x, y, length);
  if (at < length) apply<Op>(SomeLanes<D>(length - at), factor, x + at, y + at);
  // The first vector comes last: it often shares a line with the end of the item before, whose store it must wait for.
  const std::int64_t before = lanes_before(y);
  apply<Op>(SomeLanes<D>(before, std::min<std::int64_t>(before + length, lanes<T>)), factor, x - before, y - before);
}

template <class Op, class T>
void apply_to_block(T alpha, HostMatrix<const T> x, HostMatrix<T> y) {
  if (x.has_packed_rows() && y.has_packed_rows()) {
    for (std::int64_t row = 0; row < y.rows; ++row) apply_packed<Op>(alpha, &x(row, 0), &y(row, 0), y.cols);
  } else if constexpr (std::is_same_v<Op, Copy>) {
    copy_matrix(x, y);
  } else {
    const auto factor = hn::Set(Single<T>(), alpha);
    for (std::int64_t row = 0; row < y.rows; ++row) {
      for (std::int64_t col = 0; col < y.cols; ++col)
        apply<Op>(AllLanes<Single<T>>(), factor, &x(row, col), &y(row, col));
    }
  }
}

template <class T>
struct PackedItem {
  const T* x;
  T* y;
  std::int32_t length;
  T alpha;

  void move(Mover& to) { to(x, y); }
};

template <class Op, class T>
void run_short_packed(Record& record, const Context& /*context*/) {
  for (const PackedItem<T>& item : entries_of<PackedItem<T>>(record))
    apply_packed<Op>(item.alpha, item.x, item.y, item.length);
}

template <class T>
struct GeneralRecord : Record {
  HostMatrix<const T> x;
  HostMatrix<T> y;
  sheaf_real alpha;

  void move(Mover& to) { to(x, y, alpha); }
};

/// The elements in one thread's share of a large item.
template <class T>
constexpr auto block_size = static_cast<std::int64_t>((1U << 19U) / sizeof(T));

template <class Op, class T>
void run_general(Record& base, const Context& context) {
  const auto& record = static_cast<GeneralRecord<T>&>(base);
  const T alpha = plugin::host_value<T>(record.alpha);
  if (has_no_effect<Op>(alpha)) return;
  const auto apply_op = [&](HostMatrix<T> y, HostMatrix<const T> x) { apply_to_block<Op>(alpha, x, y); };
  for_matching_blocks(context.threads, block_size<T>, apply_op, record.y, record.x);
}

template <class Op, class T>
void encode(const plugin::Item& item, Recorder& recorder) {
  const plugin::ElementUpdate update = Op::read(item);
  const sheaf_real& alpha = update.alpha;
  auto x = plugin::host_matrix<const T>(update.x);
  auto y = plugin::host_matrix<T>(update.y);
  if (y.empty()) return;
  straighten(y, x);
  const bool packed = x.has_packed_rows() && y.has_packed_rows();
  const auto bytes = static_cast<double>(2 * sizeof(T)) * static_cast<double>(y.rows * y.cols);
  recorder.add_cost(cost::of_item + cost::of_byte * bytes * (packed ? 1 : 4));

  if (packed && y.rows == 1 && y.cols <= block_size<T> && alpha.address == 0) {
    const PackedItem<T> entry{x.data, y.data, static_cast<std::int32_t>(y.cols), static_cast<T>(alpha.value)};
    if (!has_no_effect<Op>(entry.alpha)) recorder.add_entry(run_short_packed<Op, T>, entry);
  } else {
    auto& record = recorder.add<GeneralRecord<T>>(run_general<Op, T>);
    record.x = x;
    record.y = y;
    record.alpha = alpha;
  }
}

template <class Op>
void encode_element_wise(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode<Op, T>(item, recorder); });
}

void encode_axpy(const plugin::Item& item, Recorder& recorder) { encode_element_wise<Axpy>(item, recorder); }
void encode_scale(const plugin::Item& item, Recorder& recorder) { encode_element_wise<Scale>(item, recorder); }
void encode_fill(const plugin::Item& item, Recorder& recorder) { encode_element_wise<Fill>(item, recorder); }
void encode_copy(const plugin::Item& item, Recorder& recorder) { encode_element_wise<Copy>(item, recorder); }

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration axpy_op(SHEAF_OP_AXPY, f32_f64, SHEAF_ENCODERS(encode_axpy));
const Registration scale_op(SHEAF_OP_SCALE, f32_f64, SHEAF_ENCODERS(encode_scale));
const Registration fill_op(SHEAF_OP_FILL, f32_f64, SHEAF_ENCODERS(encode_fill));
const Encoders copy_encoders = SHEAF_ENCODERS(encode_copy);
}  // namespace sheaf::cpu
#endif
