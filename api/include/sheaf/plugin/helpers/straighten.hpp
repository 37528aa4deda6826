// The order in which to walk two matrices of one size together.
#pragma once

#include <cstdlib>

#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin {

/// Pairs the same elements, but so that y's rows run forwards through memory and are as long as they can be. It
/// touches no element, so the addresses may be a device's.
template <class T>
[[gnu::always_inline]] inline void straighten(HostMatrix<const T>& x, HostMatrix<T>& y) {
  if (y.cols == 1 || (y.rows > 1 && std::abs(y.row_stride) < std::abs(y.col_stride))) {
    x = x.transposed();
    y = y.transposed();
  }
  if (y.col_stride < 0) {
    x = {&x(0, x.cols - 1), x.rows, x.cols, x.row_stride, -x.col_stride};
    y = {&y(0, y.cols - 1), y.rows, y.cols, y.row_stride, -y.col_stride};
  }
  if (y.rows > 1 && x.row_stride == x.cols * x.col_stride && y.row_stride == y.cols * y.col_stride) {
    x = {x.data, 1, x.rows * x.cols, 0, x.col_stride};
    y = {y.data, 1, y.rows * y.cols, 0, y.col_stride};
  }
}

}  // namespace sheaf::plugin
