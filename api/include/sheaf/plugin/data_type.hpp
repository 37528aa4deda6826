// Element types, shared by programs and plugins.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/small_float.hpp"

namespace sheaf {

/// The type of a buffer's elements.
enum class DataType : std::uint8_t {
  boolean = SHEAF_BOOL,
  i8 = SHEAF_I8,
  i16 = SHEAF_I16,
  i32 = SHEAF_I32,
  i64 = SHEAF_I64,
  u8 = SHEAF_U8,
  u16 = SHEAF_U16,
  u32 = SHEAF_U32,
  u64 = SHEAF_U64,
  f16 = SHEAF_F16,
  bf16 = SHEAF_BF16,
  f32 = SHEAF_F32,
  f64 = SHEAF_F64,
  f8_e4m3fn = SHEAF_F8_E4M3FN,
  f8_e5m2 = SHEAF_F8_E5M2,
  complex64 = SHEAF_COMPLEX64,
  complex128 = SHEAF_COMPLEX128,
};

inline constexpr std::array<DataType, 17> all_data_types{
    DataType::boolean, DataType::i8,        DataType::i16,     DataType::i32,       DataType::i64,       DataType::u8,
    DataType::u16,     DataType::u32,       DataType::u64,     DataType::f16,       DataType::bf16,      DataType::f32,
    DataType::f64,     DataType::f8_e4m3fn, DataType::f8_e5m2, DataType::complex64, DataType::complex128};

/// A set of element types.
struct TypeSet {
  std::uint64_t bits = 0;  ///< As in `sheaf_op::types`.

  /// False for a value that is no DataType.
  [[nodiscard]] constexpr bool has(DataType type) const noexcept {
    return type >= all_data_types.front() && type <= all_data_types.back() && (bits & bit_of(type)) != 0;
  }
  /// The bit that stands for a valid type.
  static constexpr std::uint64_t bit_of(DataType type) noexcept { return std::uint64_t{1} << static_cast<int>(type); }

  bool operator==(const TypeSet&) const = default;
};

/// The set of these types.
template <std::same_as<DataType>... Types>
constexpr TypeSet type_set(Types... types) noexcept {
  return {(TypeSet::bit_of(types) | ... | std::uint64_t{0})};
}

inline constexpr TypeSet f32_f64 = type_set(DataType::f32, DataType::f64);
inline constexpr TypeSet complex_types = type_set(DataType::complex64, DataType::complex128);
inline constexpr TypeSet f32_f64_complex{f32_f64.bits | complex_types.bits};
inline constexpr TypeSet f16_bf16 = type_set(DataType::f16, DataType::bf16);
inline constexpr TypeSet f16_bf16_f32 = type_set(DataType::f16, DataType::bf16, DataType::f32);
inline constexpr TypeSet all_types{2 * TypeSet::bit_of(all_data_types.back()) -
                                   TypeSet::bit_of(all_data_types.front())};

/// Options for a conversion between element types.
struct ConvertOptions {
  bool saturate = false;   ///< A float8 result that would be too large, or infinite, is the largest finite one instead.
  bool real_part = false;  ///< A complex number gives a real type its real part. Without this, that is refused.
};

namespace detail {

struct TypeFacts {
  std::string_view name;
  std::size_t size;
};

constexpr TypeFacts facts(DataType type) noexcept {
  switch (type) {
    // clang-format off
    case DataType::boolean:    return {"bool", 1};
    case DataType::i8:         return {"i8", 1};
    case DataType::i16:        return {"i16", 2};
    case DataType::i32:        return {"i32", 4};
    case DataType::i64:        return {"i64", 8};
    case DataType::u8:         return {"u8", 1};
    case DataType::u16:        return {"u16", 2};
    case DataType::u32:        return {"u32", 4};
    case DataType::u64:        return {"u64", 8};
    case DataType::f16:        return {"f16", 2};
    case DataType::bf16:       return {"bf16", 2};
    case DataType::f32:        return {"f32", 4};
    case DataType::f64:        return {"f64", 8};
    case DataType::f8_e4m3fn:  return {"f8_e4m3fn", 1};
    case DataType::f8_e5m2:    return {"f8_e5m2", 1};
    case DataType::complex64:  return {"complex64", 8};
    case DataType::complex128: return {"complex128", 16};
      // clang-format on
  }
  return {"unknown", 0};
}

template <class T>
concept Float8 = std::same_as<T, Float8E4M3fn> || std::same_as<T, Float8E5M2>;

template <class T>
concept NarrowFloat = Float8<T> || std::same_as<T, Float16> || std::same_as<T, BFloat16>;

template <class T>
concept HasParts = requires(const T number) {
  T(number.real(), number.imag());
};

/// std::complex and its like in CUDA, known by their form so that no header is needed.
template <class T>
concept Complex = HasParts<T> && WideFloat<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type);

}  // namespace detail

/// "f32", "i64", "bool" and so on.
constexpr std::string_view name_of(DataType type) noexcept { return detail::facts(type).name; }

/// Bytes per element; 0 for a value that is no DataType.
constexpr std::size_t size_of(DataType type) noexcept { return detail::facts(type).size; }

/// True for complex64 and complex128.
constexpr bool is_complex(DataType type) noexcept {
  return type == DataType::complex64 || type == DataType::complex128;
}

/// A C++ type that has a DataType: bool, an integer, float, double, one of the four small floats, or std::complex of
/// float or double.
template <class T>
concept ElementType = detail::Number<T> || detail::NarrowFloat<T> || detail::Complex<T>;

/// The DataType of a C++ type, as in `data_type_of<float>`.
template <ElementType T>
inline constexpr DataType data_type_of = [] {
  using enum DataType;
  if (std::same_as<const T, const bool>) return boolean;
  if (std::floating_point<T>) return sizeof(T) == 4 ? f32 : f64;
  if (detail::Complex<T>) return sizeof(T) == 8 ? complex64 : complex128;
  if (detail::Float8<T>) return std::same_as<T, Float8E5M2> ? f8_e5m2 : f8_e4m3fn;
  if (detail::NarrowFloat<T>) return std::same_as<T, Float16> ? f16 : bf16;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? i8 : u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? i16 : u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? i32 : u32;
  return std::is_signed_v<T> ? i64 : u64;
}();

}  // namespace sheaf
