// The order in which to walk matrices of one size together.
#pragma once

#include <cstdlib>

#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::plugin {

/// Keeps the same elements together, but makes the leader's rows run forwards through memory, and as long as they can
/// be. It touches no element, so the addresses may be a device's.
template <class T, class... Others>
[[gnu::always_inline]] SHEAF_HOST_DEVICE inline void straighten(StridedMatrix<T>& leader,
                                                                StridedMatrix<Others>&... others) {
  const auto change_all = [&](auto change) { change(leader), (change(others), ...); };
  const auto is_one_line = [](const auto& x) { return x.row_stride == x.cols * x.col_stride; };

  if (leader.cols == 1 || (leader.rows > 1 && std::abs(leader.row_stride) < std::abs(leader.col_stride))) {
    change_all([](auto& x) { x = x.transposed(); });
  }
  if (leader.col_stride < 0) {
    change_all([](auto& x) { x = {&x(0, x.cols - 1), x.rows, x.cols, x.row_stride, -x.col_stride}; });
  }
  if (leader.rows > 1 && (is_one_line(leader) && ... && is_one_line(others))) {
    change_all([](auto& x) { x = {x.data, 1, x.rows * x.cols, 0, x.col_stride}; });
  }
}

}  // namespace sheaf::plugin
