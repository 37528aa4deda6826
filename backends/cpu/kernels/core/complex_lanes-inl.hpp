// Vectors of real or complex numbers. The two parts of a complex one lie in neighbouring lanes.
#if defined(SHEAF_CPU_COMPLEX_LANES) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_COMPLEX_LANES
#undef SHEAF_CPU_COMPLEX_LANES
#else
#define SHEAF_CPU_COMPLEX_LANES
#endif

#include "kernels/core/simd-inl.hpp"
#include "sheaf/plugin/complex.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR

template <class T>
struct Numbers {
  using R = plugin::RealOf<T>;
  using D = Wide<R>;
  using Vector = hn::Vec<D>;

  static constexpr bool is_complex = plugin::is_complex_number<T>;
  static constexpr int parts = is_complex ? 2 : 1;
  static constexpr int count = lanes<R> / parts;  ///< In a vector.

  static HWY_INLINE Vector load(const T* from) { return hn::LoadU(D(), reinterpret_cast<const R*>(from)); }
  static HWY_INLINE void store(Vector x, T* to) { hn::StoreU(x, D(), reinterpret_cast<R*>(to)); }
  static HWY_INLINE Vector zeros() { return hn::Zero(D()); }
  static HWY_INLINE hn::Mask<D> first(int numbers) {
    return hn::FirstN(D(), static_cast<std::uint8_t>(numbers * parts));
  }

  static HWY_INLINE Vector all(T x) {
    if constexpr (is_complex)
      return hn::OddEven(hn::Set(D(), plugin::imaginary_part(x)), hn::Set(D(), plugin::real_part(x)));
    return hn::Set(D(), plugin::real_part(x));
  }

  /// `i x`
  static HWY_INLINE Vector turned(Vector x) {
    return hn::Xor(hn::Reverse2(D(), x), hn::OddEven(zeros(), hn::SignBit(D())));
  }

  /// One number, ready to multiply vectors.
  struct Factor {
    Factor() = default;
    HWY_INLINE explicit Factor(T x)
        : re(hn::Set(D(), plugin::real_part(x))), im(hn::Set(D(), plugin::imaginary_part(x))) {}

    [[nodiscard]] HWY_INLINE Vector times(Vector x) const {
      return is_complex ? hn::MulAdd(im, turned(x), hn::Mul(re, x)) : hn::Mul(re, x);
    }
    /// `this * x + y`
    [[nodiscard]] HWY_INLINE Vector times(Vector x, Vector y) const {
      return is_complex ? hn::MulAdd(im, turned(x), hn::MulAdd(re, x, y)) : hn::MulAdd(re, x, y);
    }

    Vector re;
    Vector im;
  };

  /// A sum of products `conj(x) y`.
  struct InnerProduct {
    HWY_INLINE InnerProduct() : re(zeros()), im(zeros()) {}

    HWY_INLINE void add(Vector x, Vector y) {
      re = hn::MulAdd(x, y, re);
      if constexpr (is_complex) im = hn::MulAdd(turned(x), y, im);
    }

    [[nodiscard]] HWY_INLINE T total() const {
      T sum = hn::GetLane(hn::SumOfLanes(D(), re));
      if constexpr (is_complex) sum.im = hn::GetLane(hn::SumOfLanes(D(), im));
      return sum;
    }

    Vector re;
    Vector im;
  };
};

#endif

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
