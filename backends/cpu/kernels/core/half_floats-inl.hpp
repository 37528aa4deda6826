// Packed f32 to and from f16 and bf16, with the very bits that element_cast gives.
#if defined(SHEAF_CPU_HALF_FLOATS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_HALF_FLOATS
#undef SHEAF_CPU_HALF_FLOATS
#else
#define SHEAF_CPU_HALF_FLOATS
#endif

#include <hwy/cache_control.h>

#include <cstddef>
#include <cstdint>

#include "kernels/core/simd-inl.hpp"
#include "sheaf/plugin/data_type.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// Converts `count` elements, at least a vector of floats, between arrays that do not overlap. With `stream`, the
/// results bypass the caches.
using PackedLoop = void (*)(const std::byte* from, std::byte* to, std::int64_t count, bool stream);

#if HWY_TARGET == HWY_SCALAR

/// Without the processor's instruction, Highway's conversion to f16 is wrong, and one lane gains nothing.
inline PackedLoop packed_loop(DataType /*from*/, DataType /*to*/) { return nullptr; }

#else

using Floats = Wide<float>;
using Words = Wide<std::uint32_t>;
using Halves = hn::Rebind<std::uint16_t, Floats>;
using F16s = hn::Rebind<hwy::float16_t, Floats>;

HWY_INLINE hn::Vec<Halves> to_f16(hn::Vec<Words> bits) {
  return hn::BitCast(Halves(), hn::DemoteTo(F16s(), hn::BitCast(Floats(), bits)));
}

HWY_INLINE hn::Vec<Words> from_f16(hn::Vec<Halves> bits) {
  return hn::BitCast(Words(), hn::PromoteTo(Floats(), hn::BitCast(F16s(), bits)));
}

/// `bits`, made quiet, where they are a NaN; elsewhere `others`.
HWY_INLINE hn::Vec<Words> quiet_nan_or(hn::Vec<Words> bits, hn::Vec<Words> others) {
  const auto is_nan = hn::RebindMask(Words(), hn::IsNaN(hn::BitCast(Floats(), bits)));
  return hn::IfThenElse(is_nan, hn::Or(bits, hn::Set(Words(), 0x0040'0000)), others);
}

/// Highway's own conversion truncates, and the processor's flushes subnormals.
HWY_INLINE hn::Vec<Halves> to_bf16(hn::Vec<Words> bits) {
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(Words(), 1));
  const auto rounded = hn::Add(bits, hn::Add(odd, hn::Set(Words(), 0x7FFF)));
  return hn::TruncateTo(Halves(), hn::ShiftRight<16>(quiet_nan_or(bits, rounded)));
}

HWY_INLINE hn::Vec<Words> from_bf16(hn::Vec<Halves> halves) {
  const auto bits = hn::ShiftLeft<16>(hn::PromoteTo(Words(), halves));
  return quiet_nan_or(bits, bits);
}

template <class From, class To, hn::Vec<To> Convert(hn::Vec<From>)>
void convert_packed(const std::byte* from_bytes, std::byte* to_bytes, std::int64_t count, bool stream) {
  constexpr std::int64_t step = lanes_of<To>;
  constexpr std::size_t size = sizeof(hn::TFromD<To>);
  const auto* from = reinterpret_cast<const hn::TFromD<From>*>(from_bytes);
  auto* to = reinterpret_cast<hn::TFromD<To>*>(to_bytes);
  const auto address = reinterpret_cast<std::uintptr_t>(to);

  // The first and the last vector overlap the aligned ones between them.
  hn::StoreU(Convert(hn::LoadU(From(), from)), To(), to);
  std::int64_t i = step - static_cast<std::int64_t>(address / size % step);
  if (stream && address % size == 0) {
    for (; i + step <= count; i += step) hn::Stream(Convert(hn::LoadU(From(), from + i)), To(), to + i);
    hwy::FlushStream();
  }
  for (; i + step <= count; i += step) hn::StoreU(Convert(hn::LoadU(From(), from + i)), To(), to + i);
  if (i < count) hn::StoreU(Convert(hn::LoadU(From(), from + count - step)), To(), to + count - step);
}

/// Null for a pair of types that has no loop here.
inline PackedLoop packed_loop(DataType from, DataType to) {
  if (from == DataType::f32 && to == DataType::f16) return convert_packed<Words, Halves, to_f16>;
  if (from == DataType::f32 && to == DataType::bf16) return convert_packed<Words, Halves, to_bf16>;
  if (from == DataType::f16 && to == DataType::f32) return convert_packed<Halves, Words, from_f16>;
  if (from == DataType::bf16 && to == DataType::f32) return convert_packed<Halves, Words, from_bf16>;
  return nullptr;
}

#endif

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
