// Operands in the ABI's form, at addresses that are never dereferenced.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <random>

#include "support/overlap.hpp"

namespace sheaf::test {

inline sheaf_operand matrix(std::uint64_t address, std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                            std::int64_t col_stride, std::uint32_t type = SHEAF_F64) {
  if (rows == 0 || cols == 0) return {0, rows, cols, 0, 0, type, 0};
  return {address, rows, cols, rows == 1 ? 0 : row_stride, cols == 1 ? 0 : col_stride, type, 0};
}

inline sheaf_operand vector(std::uint64_t address, std::int64_t length, std::int64_t stride = 1,
                            std::uint32_t type = SHEAF_F64) {
  return matrix(address, length, 1, stride, 0, type);
}

/// Moves an operand so that its lowest byte is at `address`.
inline sheaf_operand placed_at(sheaf_operand operand, std::uint64_t address) {
  if (operand.address != 0) operand.address += address - detail::bounds_of(operand).begin;
  return operand;
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }

  /// Has any type, signs and order of strides, and its lowest byte at `address`.
  sheaf_operand operand(std::uint64_t address, std::int64_t longest, std::int64_t widest) {
    constexpr std::uint32_t types[] = {SHEAF_U8, SHEAF_I16, SHEAF_F32, SHEAF_F64};
    const std::int64_t rows = one_in(50) ? 0 : between(1, longest);
    const std::int64_t cols = between(1, longest);
    const std::int64_t row_stride = between(-widest, widest);
    const std::int64_t col_stride = between(-widest, widest);
    return placed_at(matrix(std::uint64_t{1} << 62U, rows, cols, row_stride, col_stride, types[between(0, 3)]),
                     address);
  }

 private:
  std::mt19937_64 engine_;
};

template <class Visit>
void for_each_byte(const sheaf_operand& operand, Visit visit) {
  const auto size = static_cast<std::int64_t>(size_of(static_cast<DataType>(operand.type)));
  for (std::int64_t i = 0; i < operand.rows; ++i) {
    for (std::int64_t j = 0; j < operand.cols; ++j) {
      const std::int64_t offset = (i * operand.row_stride + j * operand.col_stride) * size;
      for (std::int64_t byte = 0; byte < size; ++byte)
        visit(operand.address + static_cast<std::uint64_t>(offset + byte));
    }
  }
}

/// One bit for each of the lowest addresses.
using Bytes = std::bitset<8192>;

inline Bytes bytes_of(const sheaf_operand& operand) {
  Bytes bytes;
  for_each_byte(operand, [&](std::uint64_t address) { bytes.set(address); });
  return bytes;
}

}  // namespace sheaf::test
