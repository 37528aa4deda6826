// Typed access to operands, for a backend whose addresses are host pointers.
#pragma once

#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::plugin {

/// The pointer that an address stands for.
template <class T>
T* host_pointer(std::uint64_t address) noexcept {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): addresses cross the ABI as integers
}

/// A StridedMatrix whose elements the host can reach.
template <class T>
using HostMatrix = StridedMatrix<T>;

/// The operand's elements, which must have the type T. It borrows the buffer's memory.
template <class T>
HostMatrix<T> host_matrix(const sheaf_operand& operand) noexcept {
  return strided_matrix<T>(operand);
}

/// The scalar's value now, rounded to T. Call it when the item runs, not when it is compiled.
template <class T>
T host_value(const sheaf_real& real) noexcept {
  static_assert(!sheaf::detail::Complex<T>, "this would lose the imaginary part; use RealView::now");
  if (real.address == 0) return static_cast<T>(real.value);
  if (real.type == SHEAF_F32) return static_cast<T>(*host_pointer<const float>(real.address));
  return static_cast<T>(*host_pointer<const double>(real.address));
}

}  // namespace sheaf::plugin
