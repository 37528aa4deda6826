// Copy between any two types, with the bits that the host's conversions give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "kernels/core/strips.cuh"
#include "kernels/vectors/element_wise.cuh"
#include "sheaf/plugin/element_cast.hpp"
#include "sheaf/plugin/helpers/straighten.hpp"

namespace sheaf::cuda {
namespace conversion {

// An element travels as the low bits of a word.

template <class T>
using BitsOf = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
__device__ T unpacked(std::uint64_t word) {
  return __builtin_bit_cast(T, static_cast<BitsOf<T>>(word));
}

/// CUDA leaves open what a conversion does to the payload of a NaN. The host keeps its sign and first bits.
template <class To, class From>
__device__ std::uint64_t converted_nan(From value) {
  using In = detail::FormatOf<From>;
  using Out = detail::FormatOf<To>;
  const auto bits = static_cast<std::uint64_t>(__builtin_bit_cast(BitsOf<From>, value));
  const std::uint64_t payload = (bits & In::mantissa) << (64 - In::mantissa_bits) >> (64 - Out::mantissa_bits);
  return (bits >> (In::width - 1) << (Out::width - 1)) | Out::quiet_nan | payload;
}

template <class To, class From>
__device__ std::uint64_t converted(From value, bool saturate = false) {
  if constexpr (detail::Float8<To>) {
    return detail::narrowed<std::conditional_t<std::is_same_v<To, Float8E5M2>, detail::FloatFormat<5, 2>,
                                               detail::FloatFormat<4, 3, false>>>(value, saturate);
  } else {
    if constexpr (detail::WideFloat<To> && detail::WideFloat<From> && !std::is_same_v<To, From>) {
      if (isnan(value)) return converted_nan<To>(value);
    }
    return __builtin_bit_cast(BitsOf<To>, element_cast<To>(value));
  }
}

template <class From>
__device__ std::uint64_t convert_value(From value, DataType to, bool saturate) {
  switch (to) {
    // clang-format off
    case DataType::boolean:   return converted<bool>(value);
    case DataType::i8:        return converted<std::int8_t>(value);
    case DataType::i16:       return converted<std::int16_t>(value);
    case DataType::i32:       return converted<std::int32_t>(value);
    case DataType::i64:       return converted<std::int64_t>(value);
    case DataType::u8:        return converted<std::uint8_t>(value);
    case DataType::u16:       return converted<std::uint16_t>(value);
    case DataType::u32:       return converted<std::uint32_t>(value);
    case DataType::u64:       return converted<std::uint64_t>(value);
    case DataType::f16:       return converted<Float16>(value);
    case DataType::bf16:      return converted<BFloat16>(value);
    case DataType::f32:       return converted<float>(value);
    case DataType::f8_e4m3fn: return converted<Float8E4M3fn>(value, saturate);
    case DataType::f8_e5m2:   return converted<Float8E5M2>(value, saturate);
    default:                  return converted<double>(value);
      // clang-format on
  }
}

/// For the types whose every value a float holds.
__device__ inline float as_float(std::uint64_t word, DataType type) {
  switch (type) {
    // clang-format off
    case DataType::boolean:   return word != 0 ? 1.0F : 0.0F;
    case DataType::i8:        return unpacked<std::int8_t>(word);
    case DataType::i16:       return unpacked<std::int16_t>(word);
    case DataType::u8:
    case DataType::u16:       return unpacked<std::uint16_t>(word);
    case DataType::f16:       return unpacked<Float16>(word);
    case DataType::bf16:      return unpacked<BFloat16>(word);
    case DataType::f8_e4m3fn: return unpacked<Float8E4M3fn>(word);
    case DataType::f8_e5m2:   return unpacked<Float8E5M2>(word);
    default:                  return unpacked<float>(word);
      // clang-format on
  }
}

/// Between real types. Each goes through one of four that holds all of its values, so there is one rounding.
__device__ __noinline__ inline std::uint64_t convert(std::uint64_t word, DataType from, DataType to, bool saturate) {
  if (from == to && from != DataType::boolean) return word;
  if (from == DataType::f64) return convert_value(unpacked<double>(word), to, saturate);
  if (from == DataType::u32 || from == DataType::u64) return convert_value(word, to, saturate);
  if (from != DataType::i32 && from != DataType::i64) return convert_value(as_float(word, from), to, saturate);
  return convert_value(from == DataType::i32 ? unpacked<std::int32_t>(word) : unpacked<std::int64_t>(word), to,
                       saturate);
}

/// Calls `visit` with a value of the unsigned type of that size.
template <class Visit>
__device__ void visit_width(int bytes, Visit visit) {
  if (bytes == 1) return visit(std::uint8_t{});
  if (bytes == 2) return visit(std::uint16_t{});
  if (bytes == 4) return visit(std::uint32_t{});
  visit(std::uint64_t{});
}

/// An element as one real number, or as two.
struct Parts {
  DataType type;
  std::uint8_t bytes;
  std::uint8_t count;

  static Parts of(DataType whole) {
    if (!is_complex(whole)) return {whole, static_cast<std::uint8_t>(size_of(whole)), 1};
    return whole == DataType::complex64 ? Parts{DataType::f32, 4, 2} : Parts{DataType::f64, 8, 2};
  }
};

}  // namespace conversion

/// The grid's strides count real numbers, of which a complex element has two.
struct Cast {
  static constexpr Family family = Family::casts;
  static constexpr int length = 8;

  const void* from;
  void* to;
  Grid<length> grid;
  conversion::Parts from_parts;
  conversion::Parts to_parts;
  bool saturate;

  __device__ void run(const Step& step) const {
    grid.for_each_strip(step, [this](const Strip<std::int64_t>& strip) {
#pragma unroll 1
      for (int part = 0; part < to_parts.count; ++part) convert_strip(strip, part);
    });
  }

  /// The imaginary part of a real number is zero.
  __device__ void convert_strip(const Strip<std::int64_t>& strip, int part) const {
    std::uint64_t words[length] = {};
    if (part < from_parts.count) {
      conversion::visit_width(from_parts.bytes, [&]<class Word>(Word /*sample*/) {
        load_strip(static_cast<const Word*>(from) + strip.x + part, strip.x_stride, strip.count, words);
      });
#pragma unroll
      for (auto& word : words) word = conversion::convert(word, from_parts.type, to_parts.type, saturate);
    }
    conversion::visit_width(to_parts.bytes, [&]<class Word>(Word /*sample*/) {
      store_strip(static_cast<Word*>(to) + strip.y + part, strip.y_stride, strip.count, words);
    });
  }
};

template <>
struct KernelsOf<Family::casts> : List<Cast> {};

struct CopyOps {
  template <class Byte>
  static plugin::StridedMatrix<Byte> in_bytes(const sheaf_operand& operand) {
    const auto size = static_cast<std::int64_t>(size_of(static_cast<DataType>(operand.type)));
    return {device_pointer<Byte>(operand.address), operand.rows, operand.cols, operand.row_stride * size,
            operand.col_stride * size};
  }

  template <class T, class Byte>
  static plugin::StridedMatrix<T> in_units(const plugin::StridedMatrix<Byte>& matrix, std::int64_t bytes) {
    return {reinterpret_cast<T*>(matrix.data), matrix.rows, matrix.cols, matrix.row_stride / bytes,
            matrix.col_stride / bytes};
  }

  /// Records a copy without conversion as one of Words, if its elements are such, or its rows are packed runs of them.
  template <class Word>
  static bool copy_words(plugin::StridedMatrix<const std::byte> from, plugin::StridedMatrix<std::byte> to,
                         std::int64_t size, Recorder& recorder) {
    constexpr std::int64_t word = sizeof(Word);
    if (size != word) {
      if (from.col_stride != size || to.col_stride != size || to.cols * size % word != 0) return false;
      from.cols = to.cols = to.cols * size / word;
      from.col_stride = to.col_stride = word;
    }
    const auto starts = reinterpret_cast<std::intptr_t>(from.data) | reinterpret_cast<std::intptr_t>(to.data);
    if ((starts | from.row_stride | to.row_stride) % word != 0) return false;
    record_element_wise<Word>(Action::copy, in_units<const Word>(from, word), in_units<Word>(to, word), {}, recorder);
    return true;
  }

  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto copy = plugin::arguments<schema::Copy>(item);
    auto from = in_bytes<const std::byte>(copy.from);
    auto to = in_bytes<std::byte>(copy.to);
    if (to.empty()) return;
    plugin::straighten(to, from);
    const DataType from_type = copy.from.data_type();
    const DataType to_type = copy.to.data_type();
    if (from_type == to_type && to_type != DataType::boolean) {
      const auto size = static_cast<std::int64_t>(size_of(to_type));
      if (size != 4 && copy_words<double>(from, to, size, recorder)) return;
      if (copy_words<float>(from, to, size, recorder)) return;
    }
    const auto from_parts = conversion::Parts::of(from_type);
    const auto to_parts = conversion::Parts::of(to_type);
    const Cast cast{.from = from.data,
                    .to = to.data,
                    .grid = Grid<Cast::length>::of(in_units<const std::byte>(from, from_parts.bytes),
                                                   in_units<std::byte>(to, to_parts.bytes)),
                    .from_parts = from_parts,
                    .to_parts = to_parts,
                    .saturate = plugin::saturates(item)};
    recorder.add(cast, cast.grid.work());
  }

  static constexpr sheaf_op listed = [] {
    sheaf_op op = plugin::supported_op(SHEAF_OP_COPY, all_types);
    op.max_integers = 1;
    return op;
  }();
  static constexpr KernelOp ops[] = {{listed, encode}};
};

}  // namespace sheaf::cuda
