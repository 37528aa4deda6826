// Bringing the next factorisation's matrix into the cache while this one is computed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sheaf/plugin/arguments.hpp"

namespace sheaf::cpu {

/// A factorisation reads its matrix at once and then only computes, so the processor's own prefetching lies idle.
class ReadAhead {
 public:
  /// Reads nothing.
  ReadAhead() = default;

  /// For that of another factorisation, if it is packed and small.
  [[gnu::always_inline]] explicit ReadAhead(const std::optional<plugin::Item>& next) {
    if (!next) return;
    const sheaf_operand a = matrix_of(*next);
    const bool packed = (a.col_stride == 1 && a.row_stride == a.cols) || (a.row_stride == 1 && a.col_stride == a.rows);
    const std::uint64_t bytes = packed ? a.rows * a.cols * size_of(static_cast<DataType>(a.type)) : 0;
    address_ = a.address;
    lines_ = bytes <= max_bytes ? static_cast<std::uint32_t>(bytes / line + 1) : 0;
  }

  std::uint64_t& address() { return address_; }

  /// Cuts the work into this many equal shares.
  void spread_over(std::int64_t steps) { share_ = lines_ / static_cast<std::uint32_t>(steps) + 1; }

  void read_share() {
    const std::uint32_t count = std::min(share_, lines_);
    for (std::uint32_t i = 0; i < count; ++i) __builtin_prefetch(reinterpret_cast<const void*>(address_ + i * line));
    address_ += count * line;
    lines_ -= count;
  }

 private:
  static sheaf_operand matrix_of(const plugin::Item& item) {
    if (item.op() == SHEAF_OP_LU) return plugin::arguments<schema::Lu>(item).a;
    return plugin::arguments<schema::Cholesky>(item).a;
  }

  static constexpr std::uint64_t line = 64;
  static constexpr std::uint64_t max_bytes = 128 << 10;

  std::uint64_t address_ = 0;
  std::uint32_t lines_ = 0;
  std::uint32_t share_ = 0;
};

}  // namespace sheaf::cpu
