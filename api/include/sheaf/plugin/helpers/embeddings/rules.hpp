// How EmbeddingBag and ScatterAdd read their arguments, and what they refuse. For host and CUDA code.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/indices.hpp"
#include "sheaf/plugin/small_float.hpp"

namespace sheaf::plugin {

/// The types of a table.
inline constexpr TypeSet table_types{f16_bf16_f32.bits | f32_f64.bits};

/// The type of the arithmetic on a table of T. Templates call it their Float.
template <class T>
using FloatFor = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Element `index` of an array: as a float, of f32, f16 or bf16, and as a double, of f64.
template <class Float = float>
SHEAF_HOST_DEVICE Float load_float(std::uint64_t address, std::uint32_t type, std::int64_t index) noexcept {
  if (std::is_same_v<Float, double> || type == SHEAF_F32) return reinterpret_cast<const Float*>(address)[index];
  if (type == SHEAF_F16) return static_cast<float>(reinterpret_cast<const Float16*>(address)[index]);
  return static_cast<float>(reinterpret_cast<const BFloat16*>(address)[index]);
}

template <class Float>
SHEAF_HOST_DEVICE void store_float(std::uint64_t address, std::uint32_t type, std::int64_t index,
                                   Float value) noexcept {
  if (std::is_same_v<Float, double> || type == SHEAF_F32) {
    reinterpret_cast<Float*>(address)[index] = value;
  } else if (type == SHEAF_F16) {
    reinterpret_cast<Float16*>(address)[index] = Float16(static_cast<float>(value));
  } else {
    reinterpret_cast<BFloat16*>(address)[index] = BFloat16(static_cast<float>(value));
  }
}

/// Places in the indices, from `begin` up to, but not including, `end`.
struct Positions {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t size() const noexcept { return end - begin; }
};

/// An item of either op. The methods read its buffers, so call them when it runs.
///
/// In an unordered batch, offsets and indices can change after they were checked. So `start` stays within the indices
/// whatever it reads, and a kernel must test or clamp each row number again when it uses it.
struct Bags {
  sheaf_operand table;
  sheaf_operand indices;
  sheaf_operand offsets;    ///< Has no rows if it is absent.
  sheaf_operand pooled;     ///< One row for each bag: EmbeddingBag's output, or ScatterAdd's values.
  sheaf_operand weights;    ///< Has no rows if it is absent.
  std::int64_t fixed_size;  ///< Of each bag, if there are no offsets.
  std::int64_t padding_index;
  BagMode mode;
  bool padded;

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t count() const noexcept { return pooled.rows; }
  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t width() const noexcept { return pooled.cols; }

  /// Where a bag starts. `start(count())` is where the last one ends.
  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t start(std::int64_t bag) const noexcept {
    if (offsets.rows == 0) return bag * fixed_size;
    if (bag == offsets.rows) return indices.rows;
    const std::int64_t offset = load_integer(offsets, bag);
    return offset >= 0 && offset < indices.rows ? offset : indices.rows;
  }

  /// Of the bags from `first` up to, but not including, `last`.
  [[nodiscard]] SHEAF_HOST_DEVICE Positions positions(std::int64_t first, std::int64_t last) const noexcept {
    const std::int64_t begin = start(first);
    const std::int64_t end = start(last);
    return {begin, end > begin ? end : begin};
  }
  [[nodiscard]] SHEAF_HOST_DEVICE Positions positions(std::int64_t bag) const noexcept {
    return positions(bag, bag + 1);
  }

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t index(std::int64_t position) const noexcept {
    return load_integer(indices, position);
  }
  template <class Float>
  [[nodiscard]] SHEAF_HOST_DEVICE Float weight(std::int64_t position) const noexcept {
    return weights.rows == 0 ? 1 : load_float<Float>(weights.address, weights.type, position * weights.row_stride);
  }

  [[nodiscard]] SHEAF_HOST_DEVICE bool is_padding(std::int64_t row) const noexcept {
    return padded && row == padding_index;
  }
  [[nodiscard]] SHEAF_HOST_DEVICE bool in_table(std::int64_t row) const noexcept {
    return static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(table.rows);
  }
  /// True if an index with this value takes part in its bag.
  [[nodiscard]] SHEAF_HOST_DEVICE bool is_member(std::int64_t row) const noexcept {
    return in_table(row) && !is_padding(row);
  }

  /// How many of these indices are not padding.
  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t members(Positions range) const noexcept {
    if (!padded) return range.size();
    std::int64_t total = 0;
    for (std::int64_t at = range.begin; at < range.end; ++at) total += index(at) == padding_index ? 0 : 1;
    return total;
  }

  [[nodiscard]] SHEAF_HOST_DEVICE bool has_bad_offset_at(std::int64_t at) const noexcept {
    const std::int64_t offset = load_integer(offsets, at);
    return offset < (at == 0 ? 0 : load_integer(offsets, at - 1)) || offset > indices.rows;
  }
  [[nodiscard]] SHEAF_HOST_DEVICE bool has_bad_index_at(std::int64_t position) const noexcept {
    const std::int64_t row = index(position);
    return !in_table(row) && !is_padding(row);
  }
};

/// Of an EmbeddingBag or a ScatterAdd.
inline Bags bags_of(const Item& item) noexcept {
  const auto with_rows = [](const auto& op, const sheaf_operand& pooled) {
    return Bags{.table = op.table,
                .indices = op.indices,
                .offsets = op.offsets,
                .pooled = pooled,
                .weights = op.weights,
                .fixed_size = pooled.rows == 0 ? 0 : op.indices.rows / pooled.rows,
                .padding_index = op.padding_index.value_or(0),
                .mode = op.mode,
                .padded = op.padding_index.has_value()};
  };
  if (schema::is_number_of<schema::EmbeddingBag>(item.op())) {
    const auto op = arguments<schema::EmbeddingBag>(item);
    return with_rows(op, op.output);
  }
  const auto op = arguments<schema::ScatterAdd>(item);
  return with_rows(op, op.values);
}

/// The greater of the two, or whichever is a NaN.
template <class Float>
SHEAF_HOST_DEVICE Float max_or_nan(Float so_far, Float next) noexcept {
  return next > so_far || next != next ? next : so_far;  // NOLINT(misc-redundant-expression): true for a NaN
}

/// An item fails for its first bad offset or, if there is none, for the first bad index of its bags.
inline std::optional<Failure> first_failure(const Bags& bags) noexcept {
  for (std::int64_t at = 0; at < bags.offsets.rows; ++at) {
    if (bags.has_bad_offset_at(at)) return Failure{ErrorCode::invalid_argument, at};
  }
  const Positions used = bags.positions(0, bags.count());
  for (std::int64_t at = used.begin; at < used.end; ++at) {
    if (bags.has_bad_index_at(at)) return Failure{ErrorCode::out_of_range, bags.index(at)};
  }
  return std::nullopt;
}

}  // namespace sheaf::plugin
