// What the kernels add to Highway's vectors.
#if defined(SHEAF_CPU_SIMD) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_SIMD
#undef SHEAF_CPU_SIMD
#else
#define SHEAF_CPU_SIMD
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "sheaf/plugin/host_operands.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using plugin::HostMatrix;

/// The widest vector of T, and a vector of one element.
template <class T>
using Wide = hn::ScalableTag<T>;
template <class T>
using Single = hn::CappedTag<T, 1>;

template <class D>
inline constexpr int lanes_of = static_cast<int>(hn::MaxLanes(D()));
template <class T>
inline constexpr int lanes = lanes_of<Wide<T>>;

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t step) { return (value + step - 1) / step; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) { return divide_up(value, step) * step; }

inline constexpr std::size_t cache_line = 64;

/// Takes an integer, since the address may lie outside any buffer.
HWY_INLINE void prefetch(std::uintptr_t address) { __builtin_prefetch(reinterpret_cast<const void*>(address)); }

/// Loads and stores whole vectors.
template <class D>
struct AllLanes {
  using T = hn::TFromD<D>;

  HWY_INLINE hn::Vec<D> load(const T* from) const { return hn::LoadU(D(), from); }
  HWY_INLINE void store(hn::Vec<D> vector, T* to) const { hn::StoreU(vector, D(), to); }
};

/// An AVX2 mask takes a vector register, and AMD's processors need tens of cycles for a store under one. The hottest
/// kernels avoid them.
inline constexpr bool masks_are_slow = HWY_TARGET == HWY_AVX2;

#if HWY_TARGET == HWY_SCALAR

/// With one lane, one or more lanes are all of them.
template <class D>
struct SomeLanes : AllLanes<D> {
  explicit SomeLanes(std::int64_t /*count*/) {}
  SomeLanes(std::int64_t /*begin*/, std::int64_t /*end*/) {}
};

#else

/// Loads and stores one or more adjacent lanes of a vector, and touches no other memory. The other lanes load as zero.
template <class D>
class SomeLanes {
 public:
  using T = hn::TFromD<D>;

  /// The first `count`.
  HWY_INLINE explicit SomeLanes(std::int64_t count) : mask_(first(count)), all_(count == lanes_of<D>) {}
  HWY_INLINE SomeLanes(std::int64_t begin, std::int64_t end)
      : mask_(hn::AndNot(first(begin), first(end))), all_(end - begin == lanes_of<D>) {}

  HWY_INLINE hn::Vec<D> load(const T* from) const { return hn::MaskedLoad(mask_, D(), from); }

  HWY_INLINE void store(hn::Vec<D> vector, T* to) const {
    if (masks_are_slow && all_) return hn::StoreU(vector, D(), to);
    hn::BlendedStore(vector, mask_, D(), to);
  }

 private:
  // The narrowing spares FirstN its test for counts above 255.
  static HWY_INLINE hn::Mask<D> first(std::int64_t count) { return hn::FirstN(D(), static_cast<std::uint8_t>(count)); }

  hn::Mask<D> mask_;
  bool all_;
};

#endif

/// Reaches the first `count` elements without a mask, through the whole vector that ends with them. So it also loads
/// and stores some of the elements before them.
template <class D>
class EndingLanes {
 public:
  using T = hn::TFromD<D>;

  HWY_INLINE explicit EndingLanes(std::int64_t count) : offset_(count - lanes_of<D>) {}

  HWY_INLINE hn::Vec<D> load(const T* from) const { return hn::LoadU(D(), from + offset_); }
  HWY_INLINE void store(hn::Vec<D> vector, T* to) const { hn::StoreU(vector, D(), to + offset_); }

 private:
  std::int64_t offset_;
};

/// How many lanes come before `element` in the aligned vector that holds it. Starting that far back, under a mask,
/// keeps each access within one cache line.
template <class T>
HWY_INLINE std::int64_t lanes_before(const T* element) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(element) / sizeof(T) % lanes<T>);
}

/// The even lanes of `low` and then of `high`; or the odd ones. Vectors of one lane never call these.
template <class D>
HWY_INLINE hn::Vec<D> even_lanes(hn::Vec<D> low, hn::Vec<D> high) {
  return ConcatEven(D(), high, low);
}
template <class D>
HWY_INLINE hn::Vec<D> odd_lanes(hn::Vec<D> low, hn::Vec<D> high) {
  return ConcatOdd(D(), high, low);
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
