// A list that can be built at compile time.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

namespace sheaf::schema {

/// Holds up to `Capacity` values in place. At compile time, one more is an error.
template <class T, std::size_t Capacity = 12>
class BoundedList {
 public:
  constexpr BoundedList() = default;
  constexpr BoundedList(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }

  constexpr void push_back(const T& value) { values_.at(size_++) = value; }

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] constexpr const T& operator[](std::size_t index) const noexcept { return values_[index]; }
  [[nodiscard]] constexpr const T* begin() const noexcept { return values_.data(); }
  [[nodiscard]] constexpr const T* end() const noexcept { return values_.data() + size_; }

 private:
  std::size_t size_ = 0;
  std::array<T, Capacity> values_{};
};

}  // namespace sheaf::schema
