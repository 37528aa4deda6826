// Working memory that belongs to a batch's plans.
#pragma once

#include <cstdint>
#include <memory>

#include "sheaf/export.hpp"
#include "sheaf/operands.hpp"

namespace sheaf {

/// Elements that only the items of one batch can reach, from Batch::scratch. They hold nothing when a run starts, so an
/// item must write them before another reads them. Its operands are made as those of a DataBuffer are.
///
/// A plan gives scratch real memory only from the first item that uses it to the last, and gives that memory to other
/// scratch at other times. So take new scratch for each independent piece of work: sharing it would put them in order.
class Scratch {
 public:
  /// Holds nothing, and its operands are refused.
  Scratch() = default;

  [[nodiscard]] std::int64_t length() const noexcept { return region_.length; }

  /// A packed, row-major matrix.
  [[nodiscard]] Matrix matrix(std::int64_t rows, std::int64_t cols, std::int64_t offset = 0) const noexcept {
    return {region_, rows, cols, offset, cols, 1};
  }
  /// A matrix in any layout.
  [[nodiscard]] Matrix matrix(std::int64_t rows, std::int64_t cols, std::int64_t offset, std::int64_t row_stride,
                              std::int64_t col_stride) const noexcept {
    return {region_, rows, cols, offset, row_stride, col_stride};
  }
  [[nodiscard]] Vector vector(std::int64_t length, std::int64_t offset = 0, std::int64_t stride = 1) const noexcept {
    return {region_, length, offset, stride};
  }
  [[nodiscard]] Element element(std::int64_t index) const noexcept { return {region_, index}; }

 private:
  friend class Batch;

  std::shared_ptr<detail::Storage> storage_;
  detail::Region region_;
};

}  // namespace sheaf
