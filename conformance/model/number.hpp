// The numbers of the host's models, which serve real and complex items alike.
#pragma once

#include <cmath>

namespace sheaf::check {

/// A complex number. While its imaginary part is 0 it follows real arithmetic, so an infinity makes no NaN there.
template <class R>
struct NumberOf {
  // NOLINTBEGIN(google-explicit-constructor): they convert where nothing is lost
  constexpr NumberOf(R real = 0, R imaginary = 0) : re(real), im(imaginary) {}
  template <class Other>
  constexpr explicit(sizeof(Other) > sizeof(R)) NumberOf(const NumberOf<Other>& other)
      : re(static_cast<R>(other.re)), im(static_cast<R>(other.im)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] NumberOf conjugate() const { return {re, -im}; }
  [[nodiscard]] R magnitude() const { return im == 0 ? std::abs(re) : std::hypot(re, im); }
  /// `|re| + |im|`, which bounds the terms of both parts of a product.
  [[nodiscard]] R taxicab() const { return std::abs(re) + std::abs(im); }
  [[nodiscard]] bool is_nan() const { return std::isnan(re) || std::isnan(im); }

  friend bool operator==(const NumberOf& x, const NumberOf& y) = default;
  friend NumberOf operator-(const NumberOf& x) { return {-x.re, -x.im}; }
  friend NumberOf operator+(const NumberOf& x, const NumberOf& y) { return {x.re + y.re, x.im + y.im}; }
  friend NumberOf operator-(const NumberOf& x, const NumberOf& y) { return {x.re - y.re, x.im - y.im}; }

  friend NumberOf operator*(const NumberOf& x, const NumberOf& y) {
    if (x.im == 0 && y.im == 0) return x.re * y.re;
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }

  /// R must have room for the square of a complex y.
  friend NumberOf operator/(const NumberOf& x, const NumberOf& y) {
    if (y.im == 0) return {x.re / y.re, x.im == 0 ? 0 : x.im / y.re};
    return x * y.conjugate() / (y.re * y.re + y.im * y.im);
  }

  NumberOf& operator+=(const NumberOf& y) { return *this = *this + y; }
  NumberOf& operator-=(const NumberOf& y) { return *this = *this - y; }
  NumberOf& operator*=(const NumberOf& y) { return *this = *this * y; }

  R re;
  R im;
};

using Number = NumberOf<double>;

}  // namespace sheaf::check
