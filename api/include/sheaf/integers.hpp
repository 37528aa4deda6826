// An array of integers of any width.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>

#include "sheaf/plugin/data_type.hpp"

namespace sheaf {

/// A contiguous range of integers of any width.
template <class Range>
concept IntegerArray = std::ranges::contiguous_range<Range> && std::integral<std::ranges::range_value_t<Range>>;

/// Borrows a contiguous array of integers of any width, such as a std::vector<int> or a std::span<const size_t>.
class Integers {
 public:
  Integers() = default;

  template <IntegerArray Range>
  Integers(const Range& values)  // NOLINT(google-explicit-constructor): converts, like std::span
      : data_(std::ranges::data(values)),
        size_(std::ranges::size(values)),
        type_(data_type_of<std::ranges::range_value_t<Range>>) {}

  [[nodiscard]] const void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] DataType type() const noexcept { return type_; }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  DataType type_ = DataType::i64;
};

}  // namespace sheaf
