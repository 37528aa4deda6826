// The dot product of two packed vectors.
#if defined(SHEAF_CPU_DOT) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_DOT
#undef SHEAF_CPU_DOT
#else
#define SHEAF_CPU_DOT
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/core/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// Adds opposite halves until one lane is left. Rotating the lanes first would not change the result.
template <class D>
HWY_INLINE hn::TFromD<D> fold_halves(hn::Vec<D> vector) {
  if constexpr (lanes_of<D> == 1) {
    return hn::GetLane(vector);
  } else {
    using Half = hn::Half<D>;
    return fold_halves<Half>(hn::Add(LowerHalf(Half(), vector), UpperHalf(Half(), vector)));
  }
}

/// Sums that take vectors of products in turn, so that a multiply-add need not wait for the one before it.
template <class T>
class RotatingSums {
 public:
  static constexpr int count = HWY_TARGET == HWY_AVX3 ? 2 : 4;

  HWY_INLINE RotatingSums() {
#pragma GCC unroll 4
    for (auto& sum : sums_) sum = hn::Zero(Wide<T>());
  }

  template <class Lanes>
  HWY_INLINE void add(const Lanes& some, const T* x, const T* y) {
    const auto sum = hn::MulAdd(some.load(x), some.load(y), sums_[0]);
#pragma GCC unroll 4
    for (int i = 1; i < count; ++i) sums_[i - 1] = sums_[i];
    sums_[count - 1] = sum;
  }

  /// Like fold_halves, for the lanes of all the sums in a row.
  [[nodiscard]] HWY_INLINE T total() const {
    if constexpr (count == 2) return fold_halves<Wide<T>>(hn::Add(sums_[0], sums_[1]));
    return fold_halves<Wide<T>>(hn::Add(hn::Add(sums_[0], sums_[count / 2]), hn::Add(sums_[1], sums_[count - 1])));
  }

 private:
  hn::Vec<Wide<T>> sums_[count];
};

/// Loads x in aligned vectors. Another alignment only rotates the lanes of the sums, so the bits do not depend on the
/// address. `length` is not 0.
template <class T>
HWY_INLINE T dot_packed(const T* x, const T* y, std::int64_t length) {
  using D = Wide<T>;
  constexpr int turn = RotatingSums<T>::count * lanes<T>;
  RotatingSums<T> sums;
  const std::int64_t before = lanes_before(x);
  sums.add(SomeLanes<D>(before, std::min<std::int64_t>(before + length, lanes<T>)), x - before, y - before);
  std::int64_t at = lanes<T> - before;
  for (; at + turn <= length; at += turn) {
#pragma GCC unroll 4
    for (int i = 0; i < turn; i += lanes<T>) sums.add(AllLanes<D>(), x + at + i, y + at + i);
  }
  for (; at + lanes<T> <= length; at += lanes<T>) sums.add(AllLanes<D>(), x + at, y + at);
  if (at < length) sums.add(SomeLanes<D>(length - at), x + at, y + at);
  return sums.total() + T{0};  // a masked lane turns -0 into +0, so every sum does
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
