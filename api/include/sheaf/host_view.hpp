// An operand's elements, as a host op sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "sheaf/export.hpp"
#include "sheaf/plugin/abi.h"

namespace sheaf {

class HostItem;

namespace detail {

[[noreturn]] SHEAF_API void refuse_element(const char* name, const sheaf_operand& operand, std::int64_t row,
                                           std::int64_t col);
[[noreturn]] SHEAF_API void refuse_element(const char* name, const sheaf_operand& operand, std::int64_t index);

}  // namespace detail

/// A strided matrix from HostItem, which is read-only if T is const. A vector is one column. It borrows the buffer's
/// own memory, until the function returns.
///
/// An index outside the operand throws an `out_of_range` Error. `data` and the strides give access without checks.
template <class T>
class HostView {
 public:
  class Iterator;

  [[nodiscard]] std::int64_t rows() const noexcept { return operand_.rows; }
  [[nodiscard]] std::int64_t cols() const noexcept { return operand_.cols; }
  [[nodiscard]] std::int64_t size() const noexcept { return rows() * cols(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  T& operator()(std::int64_t row, std::int64_t col) const {
    if (!within(row, rows()) || !within(col, cols())) detail::refuse_element(name_, *original_, row, col);
    return at(row, col);
  }

  /// The elements are numbered row by row, which is also the order of `begin` and `end`.
  T& operator[](std::int64_t index) const {
    if (!within(index, size())) detail::refuse_element(name_, *original_, index);
    return cols() == 1 ? at(index, 0) : at(index / cols(), index % cols());
  }

  [[nodiscard]] Iterator begin() const noexcept { return {*this, 0}; }
  [[nodiscard]] Iterator end() const noexcept { return {*this, empty() ? 0 : rows()}; }

  /// Element (i, j) is `data()[i * row_stride() + j * col_stride()]`. A dimension of 1 has the stride 0, and an
  /// empty view's data is null.
  [[nodiscard]] T* data() const noexcept { return reinterpret_cast<T*>(operand_.address); }
  [[nodiscard]] std::int64_t row_stride() const noexcept { return operand_.row_stride; }
  [[nodiscard]] std::int64_t col_stride() const noexcept { return operand_.col_stride; }

  /// True if the elements lie one after another, row by row, so that `std::span(data(), size())` holds them.
  [[nodiscard]] bool packed() const noexcept {
    return empty() || ((cols() == 1 || col_stride() == 1) && (rows() == 1 || row_stride() == cols()));
  }

 private:
  friend class HostItem;

  HostView(const char* name, const sheaf_operand& operand) noexcept
      : operand_(operand), original_(&operand), name_(name) {}

  static bool within(std::int64_t index, std::int64_t count) noexcept {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(count);
  }

  [[nodiscard]] T& at(std::int64_t row, std::int64_t col) const noexcept {
    return data()[row * row_stride() + col * col_stride()];
  }

  sheaf_operand operand_;
  const sheaf_operand* original_;  // for errors, so that the copy can stay in registers
  const char* name_;
};

/// Goes through the elements row by row. It does not need the view that it came from.
template <class T>
class HostView<T>::Iterator {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
  using iterator_category = std::forward_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;
  // NOLINTEND(readability-identifier-naming)

  Iterator() = default;

  T& operator*() const noexcept { return data_[row_ * row_stride_ + col_ * col_stride_]; }
  T* operator->() const noexcept { return &**this; }

  Iterator& operator++() noexcept {
    if (++col_ == cols_) {
      col_ = 0;
      ++row_;
    }
    return *this;
  }
  Iterator operator++(int) noexcept {
    const Iterator before = *this;
    ++*this;
    return before;
  }

  bool operator==(const Iterator& other) const noexcept { return row_ == other.row_ && col_ == other.col_; }

 private:
  friend class HostView;

  Iterator(const HostView& view, std::int64_t row) noexcept
      : data_(view.data()),
        row_stride_(view.row_stride()),
        col_stride_(view.col_stride()),
        cols_(view.cols()),
        row_(row) {}

  T* data_ = nullptr;
  std::int64_t row_stride_ = 0;
  std::int64_t col_stride_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t row_ = 0;
  std::int64_t col_ = 0;
};

}  // namespace sheaf
