// Bringing what follows a gemm's operands into the cache. In a packed set, that is the next item.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cpu {

class NextOperands {
 public:
  /// Fetches nothing.
  NextOperands() = default;

  /// The matrices have elements.
  template <class In, class Out>
  NextOperands(plugin::StridedMatrix<In> a, plugin::StridedMatrix<In> b, plugin::StridedMatrix<Out> c)
      : starts_{end_of(a), end_of(b), end_of(c)}, bytes_left_(sizeof(In) * most_elements) {}

  /// Asks for so many more lines of each, and one more.
  void fetch(std::size_t lines) {
    for (std::size_t i = 0; i <= lines && bytes_left_ != 0; ++i, bytes_left_ -= line) {
      for (std::uintptr_t& start : starts_) __builtin_prefetch(reinterpret_cast<const void*>(start += line));
    }
  }

 private:
  static constexpr std::size_t line = 64;
  static constexpr std::size_t most_elements = 512;

  template <class T>
  static std::uintptr_t end_of(plugin::StridedMatrix<T> x) {
    return reinterpret_cast<std::uintptr_t>(&x(x.rows - 1, x.cols - 1));
  }

  std::array<std::uintptr_t, 3> starts_{};
  std::size_t bytes_left_ = 0;
};

}  // namespace sheaf::cpu
