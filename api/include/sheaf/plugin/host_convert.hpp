// Converting arrays in host memory between types that are known only at run time, as plain loops.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/element_cast.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::plugin {

/// Element i starts `i * stride` elements from `data`, which need not be aligned.
template <class Byte>
struct HostElements {
  DataType type;
  Byte* data;
  std::int64_t stride = 1;

  /// The elements from `index` on.
  [[nodiscard]] HostElements from(std::int64_t index) const noexcept {
    return {type, data + index * stride * static_cast<std::int64_t>(size_of(type)), stride};
  }

  /// The real parts (0) or the imaginary parts (1) of complex elements. Real elements are their own real parts.
  [[nodiscard]] HostElements parts(int which) const noexcept {
    if (!is_complex(type)) return *this;
    const DataType part = type == DataType::complex64 ? DataType::f32 : DataType::f64;
    return {part, data + which * size_of(part), 2 * stride};
  }
};

using HostSource = HostElements<const std::byte>;
using HostTarget = HostElements<std::byte>;

namespace conversion {

template <class To, class From, bool Saturate = false>
void loop(HostSource from, HostTarget to, std::int64_t count) noexcept {
  for (std::int64_t i = 0; i < count; ++i) {
    // A byte other than 0 or 1 is no value of the C++ type bool.
    std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From> stored;
    std::memcpy(&stored, from.data + i * from.stride * std::int64_t{sizeof(From)}, sizeof(From));
    To result;
    if constexpr (Saturate) {
      result = To::saturated(stored);
    } else {
      result = element_cast<To>(static_cast<From>(stored));
    }
    std::memcpy(to.data + i * to.stride * std::int64_t{sizeof(To)}, &result, sizeof(To));
  }
}

using Loop = void (*)(HostSource from, HostTarget to, std::int64_t count) noexcept;

template <class From>
Loop loop_from(DataType to, bool saturate) {
  return visit_type<all_real_types>(to, [&]<class To>(To /*sample*/) -> Loop {
    return saturate ? loop<To, From, sheaf::detail::Float8<To>> : loop<To, From>;
  });
}

/// One of four types, which holds every value of T. Going through it takes a third of the loops that all pairs would.
template <class T>
using Carrier = std::conditional_t<sizeof(T) <= 2, float,
                                   std::conditional_t<sizeof(T) == 4 && std::is_integral_v<T>, std::int64_t, T>>;

template <class From>
void convert_from(HostSource from, HostTarget to, std::int64_t count, bool saturate) {
  using Exact = Carrier<From>;
  if (to.type == data_type_of<Exact>) return loop<Exact, From>(from, to, count);
  const Loop finish = loop_from<Exact>(to.type, saturate);
  if (std::is_same_v<From, Exact>) return finish(from, to, count);

  constexpr std::int64_t piece = 512;
  alignas(64) std::array<std::byte, piece * sizeof(Exact)> carried;
  for (std::int64_t done = 0; done < count; done += piece) {
    const std::int64_t length = std::min(piece, count - done);
    loop<Exact, From>(from.from(done), {data_type_of<Exact>, carried.data()}, length);
    finish({data_type_of<Exact>, carried.data()}, to.from(done), length);
  }
}

inline void copy_bits(HostSource from, HostTarget to, std::int64_t count) noexcept {
  const std::size_t size = size_of(from.type);
  if (from.stride == 1 && to.stride == 1) {
    std::memmove(to.data, from.data, static_cast<std::size_t>(count) * size);
    return;
  }
  if (size == 1) loop<std::uint8_t, std::uint8_t>(from, to, count);
  if (size == 2) loop<std::uint16_t, std::uint16_t>(from, to, count);
  if (size == 4) loop<std::uint32_t, std::uint32_t>(from, to, count);
  if (size == 8) loop<std::uint64_t, std::uint64_t>(from, to, count);
  if (size == 16) {
    for (const int part : {0, 1}) loop<std::uint64_t, std::uint64_t>(from.parts(part), to.parts(part), count);
  }
}

}  // namespace conversion

/// Converts as element_cast does, and takes the real part of a complex number for a real type. A bool byte other than
/// 0 reads as true. The arrays must not overlap, unless they are the same one. An invalid type throws an Error.
inline void convert_elements(HostSource from, HostTarget to, std::int64_t count, bool saturate = false) {
  if (count == 0) return;
  if (from.type == to.type && from.type != DataType::boolean) return conversion::copy_bits(from, to, count);

  const auto convert_parts = [&](HostSource source, HostTarget target) {
    visit_type<all_real_types>(source.type, [&]<class From>(From /*sample*/) {
      conversion::convert_from<From>(source, target, count, saturate);
    });
  };
  convert_parts(from.parts(0), to.parts(0));
  if (!is_complex(to.type)) return;
  constexpr std::byte zero{};
  convert_parts(is_complex(from.type) ? from.parts(1) : HostSource{DataType::u8, &zero, 0}, to.parts(1));
}

}  // namespace sheaf::plugin
