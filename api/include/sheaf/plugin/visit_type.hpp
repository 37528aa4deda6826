// From an element type that is known at run time to the C++ type.
#pragma once

#include <cstdint>
#include <string>

#include "sheaf/plugin/complex.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/error.hpp"

namespace sheaf::plugin {
namespace detail {

[[noreturn, gnu::cold]] inline void refuse_type(DataType type) {
  throw Error(ErrorCode::unsupported, "there is no kernel for the type " + std::string(name_of(type)));
}

/// Tries T and then the others, until no type of `Left` remains.
template <TypeSet Left, class T, class... Others, class Visit>
[[gnu::always_inline]] inline decltype(auto) visit_from(DataType type, Visit& visit) {
  constexpr TypeSet rest{Left.bits & ~TypeSet::bit_of(data_type_of<T>)};
  if constexpr (rest.bits == Left.bits) {
    return visit_from<rest, Others...>(type, visit);
  } else {
    if (type == data_type_of<T>) return visit(T{});
    if constexpr (rest.bits != 0) {
      return visit_from<rest, Others...>(type, visit);
    } else {
      refuse_type(type);
    }
  }
}

}  // namespace detail

/// Every type but the complex ones.
inline constexpr TypeSet all_real_types{all_types.bits & ~complex_types.bits};

/// Returns `visit(T{})`, where T is the C++ type of `type`: `visit_type<f32_f64>(type, [&]<class T>(T) { ... })`.
///
/// `visit` is compiled for each of `Types`, and a complex T is a plugin::Complex. Any other type throws an Error, so no
/// memory is read as the wrong type.
template <TypeSet Types, class Visit>
[[gnu::always_inline]] inline decltype(auto) visit_type(DataType type, Visit visit) {
  static_assert(Types.bits != 0 && (Types.bits & ~all_types.bits) == 0, "the types must be Sheaf's");
  return detail::visit_from<Types, float, double, Float16, BFloat16, std::int32_t, std::int64_t, bool, std::int8_t,
                            std::int16_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Float8E4M3fn,
                            Float8E5M2, Complex<float>, Complex<double>>(type, visit);
}

}  // namespace sheaf::plugin
