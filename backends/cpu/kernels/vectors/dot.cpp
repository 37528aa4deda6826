// The dot product, and the norm that is made of one.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/straighten.hpp"
#include "sheaf/plugin/helpers/vectors/reference.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vectors/dot.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/vectors/dot-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

/// Keeps four sums, so that no addition waits for the one before.
template <class T>
T dot_strided(const T* x, std::int64_t x_stride, const T* y, std::int64_t y_stride, std::int64_t length) {
  T sums[4] = {};
  std::int64_t i = 0;
  for (; i + 4 <= length; i += 4) {
    for (int j = 0; j < 4; ++j) sums[j] += x[(i + j) * x_stride] * y[(i + j) * y_stride];
  }
  for (; i < length; ++i) sums[0] += x[i * x_stride] * y[i * y_stride];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T>
struct PackedDot {
  const T* x;
  const T* y;
  T* result;
  std::int64_t length;

  void move(Mover& to) { to(x, y, result); }
};

template <class T>
void run_short_packed(Record& record, const Context& /*context*/) {
  for (const PackedDot<T>& dot : entries_of<PackedDot<T>>(record)) *dot.result = dot_packed(dot.x, dot.y, dot.length);
}

/// A long sum is taken in parts, which depend on its length alone and so give the same bits on any number of threads.
template <class T>
constexpr auto min_part_length = static_cast<std::int64_t>((1U << 20U) / 2 / sizeof(T));
constexpr std::int64_t max_parts = 256;

/// Adds up `sum_of(first, count)` over `length` terms, of which a part has at least `least`.
template <class T, class SumOf>
T sum_in_parts(std::int64_t length, std::int64_t least, Threads& threads, const SumOf& sum_of) {
  const std::int64_t parts = std::clamp<std::int64_t>(length / least, 1, max_parts);
  const std::int64_t each = length / parts;
  std::array<T, max_parts> sums;
  threads.for_each(parts, [&](std::int64_t part) {
    sums[part] = sum_of(part * each, part + 1 < parts ? each : length - part * each);
  });
  return std::accumulate(sums.begin(), sums.begin() + parts, T{0});
}

template <class T>
T dot_of_columns(const HostMatrix<const T>& x, const HostMatrix<const T>& y) {
  if (x.row_stride == 1 && y.row_stride == 1) return dot_packed(x.data, y.data, x.rows);
  return dot_strided(x.data, x.row_stride, y.data, y.row_stride, x.rows);
}

/// A matrix is summed column by column, so its columns should be long and packed.
template <class T>
T dot_in_parts(const HostMatrix<const T>& x, const HostMatrix<const T>& y, Threads& threads) {
  if (x.empty()) return 0;
  if (x.cols == 1) {
    return sum_in_parts<T>(x.rows, min_part_length<T>, threads, [&](std::int64_t first, std::int64_t count) {
      return dot_of_columns(x.block(first, 0, count, 1), y.block(first, 0, count, 1));
    });
  }
  return sum_in_parts<T>(x.cols, divide_up(min_part_length<T>, x.rows), threads,
                         [&](std::int64_t first, std::int64_t count) {
                           T sum = 0;
                           for (std::int64_t j = first; j < first + count; ++j)
                             sum += dot_of_columns(x.block(0, j, x.rows, 1), y.block(0, j, x.rows, 1));
                           return sum;
                         });
}

template <class T>
struct GeneralRecord : Record {
  HostMatrix<const T> x;
  HostMatrix<const T> y;
  T* result;

  void move(Mover& to) { to(x, y, result); }
};

template <class T>
void run_general(Record& base, const Context& context) {
  const auto& record = static_cast<GeneralRecord<T>&>(base);
  *record.result = dot_in_parts(record.x, record.y, context.threads);
}

template <class T>
void encode(const plugin::Item& item, Recorder& recorder) {
  const auto dot = arguments<schema::Dot>(item);
  auto x = dot.x.as<T>();
  auto y = dot.y.as<T>();
  if (x.cols > 1 && x.rows != 0) {
    straighten(x, y);
    x = x.transposed();
    y = y.transposed();
  }
  const bool packed = x.row_stride == 1 && y.row_stride == 1;
  T* result = dot.result.as<T>().data;
  if (packed && x.cols == 1 && x.rows < min_part_length<T>) {
    recorder.add_entry(run_short_packed<T>, PackedDot<T>{x.data, y.data, result, x.rows});
  } else {
    auto& record = recorder.add<GeneralRecord<T>>(run_general<T>);
    record.x = x;
    record.y = y;
    record.result = result;
  }
  const double bytes = 2 * sizeof(T) * static_cast<double>(x.rows) * static_cast<double>(x.cols);
  recorder.add_cost(cost::of_item + cost::of_byte * bytes * (packed ? 1 : 4));
}

void encode_dot(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode<T>(item, recorder); });
}

template <class T>
struct NormRecord : Record {
  HostMatrix<const T> x;
  T* result;

  void move(Mover& to) { to(x, result); }
};

/// The plain sum stands unless it overflowed, or is so small that squares which underflowed would have counted.
template <class T>
void run_norm(Record& base, const Context& context) {
  using Limits = std::numeric_limits<T>;
  const auto& record = static_cast<NormRecord<T>&>(base);
  const T sum = dot_in_parts(record.x, record.x, context.threads);
  if (sum >= Limits::min() / Limits::epsilon() / Limits::epsilon() && sum <= Limits::max()) {
    *record.result = std::sqrt(sum);
  } else {
    *record.result = plugin::reference::norm_of(record.x.transposed());
  }
}

template <class T>
void encode_norm(const plugin::Item& item, Recorder& recorder) {
  const auto norm = arguments<schema::Norm2>(item);
  HostMatrix<const T> x = norm.x.as<T>();
  if (x.rows == 1 || x.col_stride == 1) x = x.transposed();
  if (x.row_stride == 1 && x.col_stride == x.rows) x = {x.data, x.rows * x.cols, 1, 1, 0};
  auto& record = recorder.add<NormRecord<T>>(run_norm<T>);
  record.x = x;
  record.result = norm.result.as<T>().data;
  const double bytes = sizeof(T) * static_cast<double>(x.rows) * static_cast<double>(x.cols);
  recorder.add_cost(2 * cost::of_item + cost::of_byte * bytes * (x.row_stride == 1 ? 1 : 4));
}

void encode_norm2(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode_norm<T>(item, recorder); });
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration dot_op(SHEAF_OP_DOT, f32_f64, SHEAF_ENCODERS(encode_dot));
const Registration matrix_dot_op(SHEAF_OP_MATRIX_DOT, f32_f64, SHEAF_ENCODERS(encode_dot));
const Registration norm2_op(SHEAF_OP_NORM2, f32_f64, SHEAF_ENCODERS(encode_norm2));
}  // namespace sheaf::cpu
#endif
