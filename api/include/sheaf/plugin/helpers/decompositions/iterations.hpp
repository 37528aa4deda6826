// The shifted QR iterations that make a tridiagonal or a bidiagonal matrix diagonal.
//
// An element counts as 0 once it is below a few ε times the matrix's norm. That gives LAPACK's bounds on the residuals,
// and keeps every square that matters far from underflow, so a rotation needs no scaling.
//
// A sweep is a chain of rotations, each made from the one before, so its time is their latency. Here the next `r²`
// comes from the last one by a division alone, while the square root runs beside that chain, which halves the time.
#pragma once

#include <cmath>

#include "sheaf/plugin/helpers/decompositions/householder.hpp"

namespace sheaf::plugin::decompositions {

/// A matrix whose columns take part in the rotations, with room for those of one sweep.
template <class T>
struct Turning {
  SHEAF_HOST_DEVICE Turning(Workspace& memory, Columns<T> its_columns, bool wanted)
      : columns(its_columns), rotations(memory.vector<Rotation<RealOf<T>>>(columns.cols)), is_wanted(wanted) {}

  Columns<T> columns;
  Rotation<RealOf<T>>* rotations;
  bool is_wanted;
};

/// Where s is tiny, the quick way to c leaves `c² + s²` off 1 on average. Clustered singular values take many such
/// rotations, whose errors would add up in a vector's length.
template <class R>
SHEAF_KERNEL_CODE Rotation<R> polished(R c, R s) {
  const R correction = (1 - c * c - s * s) / 2;
  return {c + c * correction, s + s * correction};
}

/// Calls `sweep(first, last, negligible)` for the last stretch of the band that is still joined, until none is. Only
/// the team's first thread sweeps. False if that takes too long.
template <class Loops, class R, class Sweep, class... T>
SHEAF_KERNEL_CODE bool iterate(const Loops& team, Band<R> band, R tolerance, Sweep sweep,
                               const Turning<T>&... vectors) {
  constexpr int most_sweeps_for_a_value = 30;
  R norm = std::abs(band.d[band.size - 1]);
  for (int i = 0; i + 1 < band.size; ++i) {
    const R row = std::abs(band.d[i]) + std::abs(band.e[i]);
    norm = row > norm ? row : norm;
  }
  const R negligible = tolerance * epsilon<R> * norm;
  std::int64_t sweeps_left = std::int64_t{most_sweeps_for_a_value} * band.size;
  for (int last = band.size - 1; last > 0; --last) {
    while (std::abs(band.e[last - 1]) > negligible) {
      if (sweeps_left-- == 0) return false;
      int first = last - 1;
      while (first > 0 && std::abs(band.e[first - 1]) > negligible) --first;
      team.sync();
      if (team.rank() == 0) sweep(first, last, negligible);
      team.sync();
      ((vectors.is_wanted ? team.rotate(vectors.columns, vectors.rotations, first, last) : void()), ...);
    }
  }
  team.sync();
  return true;
}

/// The eigenvalue of the symmetric matrix `(a, b; b, c)` that is nearer to c. With that of the last 2 x 2 block as the
/// shift, the iteration always converges.
template <class R>
SHEAF_KERNEL_CODE R wilkinson_shift(R a, R b, R c) {
  const R gap = (a - c) / 2;
  return c - b * b / (gap + std::copysign(std::sqrt(gap * gap + b * b), gap));
}

/// Factors `band - shift = Q R`, and replaces it with `R Q + shift`.
template <class R>
SHEAF_KERNEL_CODE void sweep_tridiagonal(Band<R> band, int first, int last, Rotation<R>* rotations) {
  R* d = band.d;
  R* e = band.e;
  const R shift = wilkinson_shift(d[last - 1], e[last - 1], d[last]);

  R pivot = d[first] - shift;
  R pivot_squared = pivot * pivot;
  R c = 1;
  R s = 0;
  for (int i = first; i < last; ++i) {
    const R below = e[i];
    const R next = d[i + 1] - shift;
    const R beside = c * below;
    const R kept = c * pivot;
    const R square = pivot_squared + below * below;
    const R over_square = 1 / square;
    const R r = std::sqrt(square);
    const R over_r = r * over_square;
    const R unscaled = pivot * next - below * beside;
    if (i > first) e[i - 1] = s * r;
    c = pivot * over_r;
    s = below * over_r;
    pivot_squared = unscaled * unscaled * over_square;
    pivot = unscaled * over_r;
    d[i] = kept + s * (c * beside + s * next) + shift;
    rotations[i] = {c, s};
  }
  e[last - 1] = s * pivot;
  d[last] = c * pivot + shift;
}

/// An element `f` of a bidiagonal matrix, and the bulge `g` beside or below it, which a rotation folds into it.
template <class R>
struct Bulge {
  R f;
  R g;
  R square = f * f + g * g;

  struct Turn {
    R c;
    R s;
    R r;  ///< What f becomes.
  };

  /// Folds the bulge, and moves on: the rotation takes `(x, y)` to the next f and x, and `(0, z)` to the next g and y.
  /// A bulge that is negligible even with f is just dropped.
  SHEAF_KERNEL_CODE Turn chase(R& x, R& y, R z, R negligible) {
    if (square <= negligible * negligible) {
      const Turn none{1, 0, f};
      *this = {x, 0};
      x = y;
      y = z;
      return none;
    }
    const R over_square = 1 / square;
    const R r = std::sqrt(square);
    const R over_r = r * over_square;
    const Turn by{f * over_r, g * over_r, r};
    const R next_f = f * x + g * y;  // r times these
    const R next_g = g * z;
    *this = {next_f * over_r, next_g * over_r, (next_f * next_f + next_g * next_g) * over_square};
    x = by.c * y - by.s * x;
    y = by.c * z;
    return by;
  }

  /// The rotation alone.
  [[nodiscard]] SHEAF_KERNEL_CODE Turn turn(R negligible) {
    R x = 0;
    R y = 0;
    return chase(x, y, 0, negligible);
  }
};

/// Golub and Kahan's step: a shifted QR step on `BᵀB`, made by chasing a bulge down B.
template <class R>
SHEAF_KERNEL_CODE void sweep_bidiagonal(Band<R> band, int first, int last, R negligible, Rotation<R>* left,
                                        Rotation<R>* right) {
  R* d = band.d;
  R* e = band.e;
  const R above = last - 1 > first ? e[last - 2] : 0;
  const R shift = wilkinson_shift(d[last - 1] * d[last - 1] + above * above, d[last - 1] * e[last - 1],
                                  d[last] * d[last] + e[last - 1] * e[last - 1]);

  R x = d[first];
  R y = e[first];
  Bulge<R> bulge{x - shift / x, y};
  for (int i = first; i < last; ++i) {
    const auto across = bulge.chase(x, y, d[i + 1], i > first ? negligible : 0);
    if (i > first) e[i - 1] = across.r;
    right[i] = polished(across.c, across.s);
    const auto down = bulge.chase(x, y, i + 1 < last ? e[i + 1] : 0, negligible);
    d[i] = down.r;
    left[i] = polished(down.c, down.s);
  }
  e[last - 1] = bulge.f;
  d[last] = x;
}

/// Demmel and Kahan's step without a shift. It subtracts nothing, and takes a 0 on the diagonal to the end at once.
template <class R>
SHEAF_KERNEL_CODE void sweep_out_zero(Band<R> band, int first, int last, R negligible, Rotation<R>* left,
                                      Rotation<R>* right) {
  const auto diagonal = [&](int i) { return std::abs(band.d[i]) > negligible ? band.d[i] : 0; };
  typename Bulge<R>::Turn across{1, 0, 0};
  typename Bulge<R>::Turn down{1, 0, 0};
  for (int i = first; i < last; ++i) {
    across = Bulge<R>{diagonal(i) * across.c, band.e[i]}.turn(0);
    if (i > first) band.e[i - 1] = down.s * across.r;
    down = Bulge<R>{down.c * across.r, diagonal(i + 1) * across.s}.turn(negligible);
    band.d[i] = down.r;
    right[i] = polished(across.c, across.s);
    left[i] = polished(down.c, down.s);
  }
  const R end = diagonal(last) * across.c;
  band.e[last - 1] = end * down.s;
  band.d[last] = end * down.c;
}

template <class Loops, class R, class T>
SHEAF_KERNEL_CODE bool diagonalise_tridiagonal(const Loops& team, Band<R> band, const Turning<T>& vectors) {
  const auto sweep = [&](int first, int last, R /*negligible*/) {
    sweep_tridiagonal(band, first, last, vectors.rotations);
  };
  return iterate(team, band, R{1}, sweep, vectors);
}

/// The diagonal is left with any signs. A shift is only right to a few ε, so it could not part values that are closer.
template <class Loops, class R, class T>
SHEAF_KERNEL_CODE bool diagonalise_bidiagonal(const Loops& team, Band<R> band, const Turning<T>& left,
                                              const Turning<T>& right) {
  const auto sweep = [&](int first, int last, R negligible) {
    bool has_zero = false;
    for (int i = first; i <= last; ++i) has_zero |= std::abs(band.d[i]) <= negligible;
    has_zero ? sweep_out_zero(band, first, last, negligible, left.rotations, right.rotations)
             : sweep_bidiagonal(band, first, last, negligible, left.rotations, right.rotations);
  };
  return iterate(team, band, R{4}, sweep, left, right);
}

}  // namespace sheaf::plugin::decompositions
