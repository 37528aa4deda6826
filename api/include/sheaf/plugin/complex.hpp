// Complex numbers for host and CUDA code, and the functions that let one kernel serve them and real ones.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/helpers/host_device.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::plugin {

/// Has the layout of std::complex. Its product is the plain formula, as in BLAS, with no repair of infinities.
template <class R>
struct Complex {
  using value_type = R;

  R re;
  R im;

  Complex() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it is exact
  SHEAF_HOST_DEVICE constexpr Complex(R real_part, R imaginary_part = 0) noexcept : re(real_part), im(imaginary_part) {}

  [[nodiscard]] SHEAF_HOST_DEVICE constexpr R real() const noexcept { return re; }
  [[nodiscard]] SHEAF_HOST_DEVICE constexpr R imag() const noexcept { return im; }

  friend SHEAF_HOST_DEVICE constexpr bool operator==(Complex x, Complex y) { return x.re == y.re && x.im == y.im; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator-(Complex x) { return {-x.re, -x.im}; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator+(Complex x, Complex y) { return {x.re + y.re, x.im + y.im}; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator-(Complex x, Complex y) { return {x.re - y.re, x.im - y.im}; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator*(Complex x, R y) { return {x.re * y, x.im * y}; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator*(R x, Complex y) { return y * x; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator/(Complex x, R y) { return {x.re / y, x.im / y}; }
  friend SHEAF_HOST_DEVICE constexpr Complex operator*(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }

  /// After Smith (1962), it divides by y's larger part first, and so squares nothing.
  friend SHEAF_HOST_DEVICE Complex operator/(Complex x, Complex y) {
    if (std::abs(y.re) < std::abs(y.im)) {
      x = {x.im, -x.re};
      y = {y.im, -y.re};
    }
    const R ratio = y.im / y.re;
    const R shrink = 1 / (1 + ratio * ratio);
    return x * Complex(shrink, -ratio * shrink) / y.re;
  }

  SHEAF_HOST_DEVICE constexpr Complex& operator+=(Complex y) { return *this = *this + y; }
  SHEAF_HOST_DEVICE constexpr Complex& operator-=(Complex y) { return *this = *this - y; }
};

template <class T>
inline constexpr bool is_complex_number = sheaf::detail::Complex<T>;

/// A real number is its own.
template <class T>
SHEAF_HOST_DEVICE constexpr auto real_part(T x) noexcept {
  if constexpr (is_complex_number<T>) {
    return x.re;
  } else {
    return x;
  }
}

/// The type of T's parts, or T itself if it is real.
template <class T>
using RealOf = decltype(real_part(T{}));

/// That of a real number is 0.
template <class T>
SHEAF_HOST_DEVICE constexpr RealOf<T> imaginary_part(T x) noexcept {
  if constexpr (is_complex_number<T>) {
    return x.im;
  } else {
    return RealOf<T>{};
  }
}

/// A real number is its own.
template <class T>
SHEAF_HOST_DEVICE constexpr T conjugate(T x) noexcept {
  if constexpr (is_complex_number<T>) x.im = -x.im;
  return x;
}

/// x or its conjugate.
template <class T>
SHEAF_HOST_DEVICE constexpr T conjugate_if(bool conjugates, T x) noexcept {
  return conjugates ? conjugate(x) : x;
}

/// `|x|²`
template <class T>
SHEAF_HOST_DEVICE constexpr RealOf<T> squared_size(T x) noexcept {
  if constexpr (is_complex_number<T>) {
    return x.re * x.re + x.im * x.im;
  } else {
    return x * x;
  }
}

/// `|re| + |im|`, which needs no root.
template <class T>
SHEAF_HOST_DEVICE RealOf<T> taxicab_size(T x) noexcept {
  if constexpr (is_complex_number<T>) {
    return std::abs(x.re) + std::abs(x.im);
  } else {
    return std::abs(x);
  }
}

/// `factor * x`. A real factor scales each part alone, so that an infinity in one makes no NaN in the other.
template <class T>
SHEAF_HOST_DEVICE constexpr T scaled(T factor, T x) noexcept {
  return imaginary_part(factor) == 0 ? real_part(factor) * x : factor * x;
}

/// `x * y + z`, fused where that is one instruction.
template <class T>
SHEAF_HOST_DEVICE T multiply_add(T x, T y, T z) noexcept {
  if constexpr (is_complex_number<T>) {
    return {multiply_add(-x.im, y.im, multiply_add(x.re, y.re, z.re)),
            multiply_add(x.im, y.re, multiply_add(x.re, y.im, z.im))};
  } else {
#if defined(__CUDA_ARCH__) || defined(FP_FAST_FMA)
    return std::fma(x, y, z);
#else
    return x * y + z;
#endif
  }
}

/// Borrows a matrix that is read as it is stored, or as its conjugate.
template <class T>
struct InputMatrix {
  StridedMatrix<const T> stored;
  bool is_conjugated = false;

  SHEAF_HOST_DEVICE T operator()(std::int64_t row, std::int64_t col) const noexcept {
    return conjugate_if(is_conjugated, stored(row, col));
  }

  [[nodiscard]] constexpr std::int64_t rows() const noexcept { return stored.rows; }
  [[nodiscard]] constexpr std::int64_t cols() const noexcept { return stored.cols; }
  [[nodiscard]] constexpr InputMatrix transposed() const noexcept { return {stored.transposed(), is_conjugated}; }
  [[nodiscard]] constexpr InputMatrix adjoint() const noexcept { return {stored.transposed(), !is_conjugated}; }
  [[nodiscard]] constexpr InputMatrix block(std::int64_t row, std::int64_t col, std::int64_t height,
                                            std::int64_t width) const noexcept {
    return {stored.block(row, col, height, width), is_conjugated};
  }
};

}  // namespace sheaf::plugin
