// What Gemm and Gram mean, as plain loops over host memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/for_each_index.hpp"
#include "sheaf/plugin/helpers/gemm/rules.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

template <class T, class Sum, class Result>
void multiply_into(const Arguments<schema::Gemm>& op, StridedMatrix<Result> c) {
  const auto a = op.a.input<T>();
  const auto b = op.b.input<T>();
  const Sum alpha = op.alpha.now<Sum>();
  const Sum beta = op.beta.now<Sum>();
  const std::int64_t depth = alpha == Sum{0} ? 0 : a.cols();
  for_each_index(c, [&](std::int64_t i, std::int64_t j) {
    Sum sum = 0;
    for (std::int64_t p = 0; p < depth; ++p) sum += static_cast<Sum>(a(i, p)) * static_cast<Sum>(b(p, j));
    finish_sum(sum, depth == 0, alpha, beta, c(i, j));
  });
}

template <class T>
void compute(const Arguments<schema::Gemm>& op, const Item& /*item*/) {
  using Sum = std::conditional_t<sizeof(T) == 2, float, T>;
  op.c.data_type() == data_type_of<T> ? multiply_into<T, Sum>(op, op.c.as<T>())
                                      : multiply_into<T, Sum>(op, op.c.as<Sum>());
}

template <class T>
std::optional<Failure> compute(const Arguments<schema::Gram>& op, const Item& /*item*/) {
  const GramTerms<T> terms(op);
  if (const auto failure = terms.failure()) return failure;
  const auto c = op.c.as<T>();
  const T alpha = op.alpha.now<T>();
  const T beta = op.beta.now<T>();
  const std::int64_t count = alpha == 0 ? 0 : terms.count();
  for_each_index(c, [&](std::int64_t i, std::int64_t j) {
    T sum = 0;
    for (std::int64_t term = 0; term < count; ++term) {
      const std::int64_t row = terms.row(term);
      sum += terms.weight(term) * terms.table(row, std::max(i, j)) * terms.table(row, std::min(i, j));
    }
    finish_sum(sum, count == 0, alpha, beta, c(i, j));
  });
  return std::nullopt;
}

}  // namespace sheaf::plugin::reference
