// CUDA's device functions. Those that are missing do not compile.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call these functions without `std::`

#include <bit>
#include <cstdint>
#include <type_traits>

#include "hooks.hpp"

// NOLINTBEGIN(*-reserved-identifier, *-reserved-macro-identifier, readability-identifier-naming): the names are CUDA's.

namespace sheaf::emulation {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
T shuffle(unsigned mask, T value, int source) {
  const std::uint64_t bits = meet_warp(WarpOp::shuffle, mask, std::bit_cast<BitsOf<T>>(value), source);
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

/// Replaces `*place` with `change(*place)`, and returns the old value.
template <class T, class Change>
T update(T* place, Change change) {
  T old;
  __atomic_load(place, &old, __ATOMIC_RELAXED);
  T next = change(old);
  __atomic_store(place, &next, __ATOMIC_RELAXED);  // one thread runs at a time
  after_atomic();
  return old;
}

}  // namespace sheaf::emulation

inline constexpr int warpSize = 32;

// ---- Barriers, votes and shuffles ----

inline int __syncthreads_count(int vote, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return sheaf::emulation::meet_block(vote != 0, file, line);
}
inline int __syncthreads_or(int vote, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return static_cast<int>(sheaf::emulation::meet_block(vote != 0, file, line) != 0);
}
inline int __syncthreads_and(int vote, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return static_cast<int>(sheaf::emulation::meet_block(vote == 0, file, line) == 0);
}
inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  sheaf::emulation::meet_block(false, file, line);
}
inline void __syncwarp(unsigned mask = ~0U) { meet_warp(sheaf::emulation::WarpOp::sync, mask, 0, 0); }
inline void __threadfence() { sheaf::emulation::fence(); }
inline void __threadfence_block() { sheaf::emulation::fence(); }
inline void __threadfence_system() { sheaf::emulation::fence(); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return static_cast<unsigned>(meet_warp(sheaf::emulation::WarpOp::ballot, mask, static_cast<unsigned>(vote), 0));
}
inline int __any_sync(unsigned mask, int vote) { return static_cast<int>(__ballot_sync(mask, vote) != 0); }
inline int __all_sync(unsigned mask, int vote) {
  return static_cast<int>(__ballot_sync(mask, static_cast<int>(vote == 0)) == 0);
}
template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  const auto bits = std::bit_cast<sheaf::emulation::BitsOf<T>>(value);
  return static_cast<unsigned>(meet_warp(sheaf::emulation::WarpOp::match, mask, bits, 0));
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return sheaf::emulation::shuffle(mask, value, (sheaf::emulation::lane() & -width) + (source & (width - 1)));
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = sheaf::emulation::lane();
  const int source = lane - static_cast<int>(delta % warpSize);
  return sheaf::emulation::shuffle(mask, value, source >= (lane & -width) ? source : lane);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = sheaf::emulation::lane();
  const int source = lane + static_cast<int>(delta % warpSize);
  return sheaf::emulation::shuffle(mask, value, source < (lane & -width) + width ? source : lane);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const int lane = sheaf::emulation::lane();
  const int source = (lane ^ flip) & (warpSize - 1);
  return sheaf::emulation::shuffle(mask, value, source < (lane & -width) + width ? source : lane);
}

// ---- Atomics, loads and stores ----

template <class T>
T atomicAdd(T* place, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T old) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<std::uint64_t>(old) + static_cast<std::uint64_t>(value));
    } else {
      return old + value;
    }
  });
}
template <class T>
T atomicSub(T* place, std::type_identity_t<T> value) {
  return atomicAdd(place, static_cast<T>(0U - static_cast<unsigned>(value)));
}
template <class T>
T atomicExch(T* place, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T) { return value; });
}
template <class T>
T atomicCAS(T* place, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T old) { return old == expected ? value : old; });
}
template <class T>
T atomicMin(T* place, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T old) { return value < old ? value : old; });
}
template <class T>
T atomicMax(T* place, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T old) { return value > old ? value : old; });
}
template <class T>
T atomicAnd(T* place, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T old) { return old & value; });
}
template <class T>
T atomicOr(T* place, std::type_identity_t<T> value) {
  return sheaf::emulation::update(place, [=](T old) { return old | value; });
}
inline unsigned atomicInc(unsigned* place, unsigned limit) {
  return sheaf::emulation::update(place, [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}

template <class T>
T __ldg(const T* place) {
  return *place;
}
template <class T>
T __ldcg(const T* place) {
  return *place;
}
template <class T>
T __ldcs(const T* place) {
  return *place;
}
template <class T>
void __stcg(T* place, std::type_identity_t<T> value) {
  sheaf::emulation::before_store();
  *place = value;
}
template <class T>
void __stcs(T* place, std::type_identity_t<T> value) {
  sheaf::emulation::before_store();
  *place = value;
}

// ---- Integers ----

template <class T>
constexpr T min(T a, T b) requires std::is_integral_v<T> {
  return b < a ? b : a;
}
template <class T>
constexpr T max(T a, T b) requires std::is_integral_v<T> {
  return a < b ? b : a;
}

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(unsigned x) { return std::countl_zero(x); }
inline int __clzll(unsigned long long x) { return std::countl_zero(x); }
inline int __ffs(unsigned x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }
inline int __ffsll(unsigned long long x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(std::uint64_t{a} * b >> 32); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__uint128_t{a} * b >> 64);
}

// ---- Floating point ----

inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }

// A card approximates these. The last two are macros because glibc declares their names.
inline float __fdividef(float a, float b) { return a / b; }
#define __expf(x) expf(x)
#define __logf(x) logf(x)

// NOLINTEND(*-reserved-identifier, *-reserved-macro-identifier, readability-identifier-naming)
