// What Gemm means, as plain loops over host memory.
#pragma once

#include <cstdint>

#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/for_each_index.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

template <class T>
void compute(const Arguments<schema::Gemm>& op, const Item& /*item*/) {
  const auto a = op.a.as<T>();
  const auto b = op.b.as<T>();
  const auto c = op.c.as<T>();
  const T alpha = host_value<T>(op.alpha);
  const T beta = host_value<T>(op.beta);
  const std::int64_t depth = alpha == 0 ? 0 : a.cols;
  for_each_index(c, [&](std::int64_t i, std::int64_t j) {
    T sum = 0;
    for (std::int64_t p = 0; p < depth; ++p) sum += a(i, p) * b(p, j);
    const T kept = beta == 0 ? T{0} : beta * c(i, j);
    c(i, j) = depth == 0 ? kept : alpha * sum + kept;
  });
}

}  // namespace sheaf::plugin::reference
