// The element-wise product.
#include <cstdint>

#include "kernels/core/matrix_blocks.hpp"
#include "kernels/encoders.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vectors/hadamard.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/core/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

/// The last vector overlaps the one before it, and so needs no mask. It is computed first, since the result may be an
/// input.
template <class T>
HWY_INLINE void multiply_packed(const T* x, const T* y, T* result, std::int64_t length) {
  const AllLanes<Wide<T>> all;
  const std::int64_t last = length - lanes<T>;
  const auto tail = hn::Mul(all.load(x + last), all.load(y + last));
  for (std::int64_t at = 0; at < last; at += lanes<T>)
    all.store(hn::Mul(all.load(x + at), all.load(y + at)), result + at);
  all.store(tail, result + last);
}

template <class T>
void multiply_block(HostMatrix<T> result, HostMatrix<const T> x, HostMatrix<const T> y) {
  const bool packed = result.cols >= lanes<T> && x.has_packed_rows() && y.has_packed_rows() && result.has_packed_rows();
  for (std::int64_t i = 0; i < result.rows; ++i) {
    if (packed) {
      multiply_packed(&x(i, 0), &y(i, 0), &result(i, 0), result.cols);
    } else {
      for (std::int64_t j = 0; j < result.cols; ++j) result(i, j) = x(i, j) * y(i, j);
    }
  }
}

template <class T>
struct HadamardRecord : Record {
  HostMatrix<const T> x;
  HostMatrix<const T> y;
  HostMatrix<T> result;

  void move(Mover& to) { to(x, y, result); }
};

template <class T>
void run(Record& base, const Context& context) {
  constexpr std::int64_t block_size = (1U << 19U) / sizeof(T);  // one thread's share of a large item
  const auto& record = static_cast<HadamardRecord<T>&>(base);
  if (record.result.rows * record.result.cols <= block_size) return multiply_block(record.result, record.x, record.y);
  for_matching_blocks(context.threads, block_size, multiply_block<T>, record.result, record.x, record.y);
}

template <class T>
void encode(const plugin::Item& item, Recorder& recorder) {
  const auto op = arguments<schema::Hadamard>(item);
  if (op.result.address == 0) return;
  auto& record = recorder.add<HadamardRecord<T>>(run<T>);
  record.x = op.x.as<T>();
  record.y = op.y.as<T>();
  record.result = op.result.as<T>();
  straighten(record.result, record.x, record.y);
  const bool packed = record.x.has_packed_rows() && record.y.has_packed_rows() && record.result.has_packed_rows();
  const auto bytes = static_cast<double>(3 * sizeof(T)) * static_cast<double>(op.result.rows * op.result.cols);
  recorder.add_cost(cost::of_item + cost::of_byte * bytes * (packed ? 1 : 4));
}

void encode_hadamard(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode<T>(item, recorder); });
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration hadamard_op(SHEAF_OP_HADAMARD, f32_f64, SHEAF_ENCODERS(encode_hadamard));
}  // namespace sheaf::cpu
#endif
