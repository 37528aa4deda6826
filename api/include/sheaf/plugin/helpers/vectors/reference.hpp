// What the vector ops mean, as plain loops over host memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/for_each_index.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"
#include "sheaf/plugin/host_convert.hpp"
#include "sheaf/plugin/host_operands.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::plugin::reference {

template <class T>
void compute(const Arguments<schema::Dot>& op, const Item& /*item*/) {
  T sum = 0;
  for_each_index(op.x.as<T>(),
                 [&](std::int64_t i, std::int64_t j) { sum += op.x.input<T>()(i, j) * op.y.input<T>()(i, j); });
  op.result.as<T>()(0, 0) = sum;
}

template <class T>
void compute(const Arguments<schema::Axpy>& op, const Item& /*item*/) {
  const auto x = op.x.input<T>();
  const auto y = op.y.as<T>();
  const T alpha = op.alpha.now<T>();
  if (alpha != T{0}) for_each_index(y, [&](std::int64_t i, std::int64_t j) { y(i, j) += scaled(alpha, x(i, j)); });
}

template <class T>
void compute(const Arguments<schema::Scale>& op, const Item& /*item*/) {
  const auto x = op.x.as<T>();
  const T alpha = op.alpha.now<T>();
  for_each_index(x, [&](std::int64_t i, std::int64_t j) { x(i, j) = scaled(alpha, x(i, j)); });
}

template <class T>
void compute(const Arguments<schema::Fill>& op, const Item& /*item*/) {
  const auto x = op.x.as<T>();
  const T value = op.value.now<T>();
  for_each_index(x, [&](std::int64_t i, std::int64_t j) { x(i, j) = value; });
}

template <class T>
void compute(const Arguments<schema::Hadamard>& op, const Item& /*item*/) {
  const auto x = op.x.input<T>();
  const auto y = op.y.input<T>();
  const auto result = op.result.as<T>();
  for_each_index(result, [&](std::int64_t i, std::int64_t j) { result(i, j) = x(i, j) * y(i, j); });
}

inline void compute(const Arguments<schema::Copy>& op, const Item& /*item*/) {
  const auto& [from, to] = op;
  if (to.rows == 0) return;
  if (from.is_conjugated) {
    return visit_type<complex_types>(to.data_type(), [&]<class T>(T) {
      const auto result = op.to.as<T>();
      for_each_index(result, [&](std::int64_t i, std::int64_t j) { result(i, j) = op.from.input<T>()(i, j); });
    });
  }
  const HostSource from_row{from.data_type(), from.as<std::byte>().data, from.col_stride};
  const HostTarget to_row{to.data_type(), to.as<std::byte>().data, to.col_stride};
  for (std::int64_t j = 0; j < to.cols; ++j) {
    convert_elements({from_row.type, from_row.from(j).data, from.row_stride},
                     {to_row.type, to_row.from(j).data, to.row_stride}, to.rows);
  }
}

template <class T>
RealOf<T> norm_of(HostMatrix<const T> x) {
  SumOfSquares squares;
  for_each_index(x, [&](std::int64_t i, std::int64_t j) { squares.add(x(i, j)); });
  return static_cast<RealOf<T>>(squares.root());
}

template <class T>
void compute(const Arguments<schema::Norm2>& op, const Item& /*item*/) {
  op.result.as<RealOf<T>>()(0, 0) = norm_of(op.x.as<T>());
}

template <class T, template <class> class Op>
requires schema::OpList<schema::Divide, schema::Multiply, schema::Negate, schema::SquareRoot>::has<Op>
void compute(const Op<InKernel>& /*op*/, const Item& item) {
  const ScalarOp op = scalar_op_of(item);
  *host_pointer<T>(op.result) = scalar_result(item.op(), host_value<T>(op.x), host_value<T>(op.y));
}

}  // namespace sheaf::plugin::reference
