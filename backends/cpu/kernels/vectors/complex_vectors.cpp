// The vector ops in complex types, as plain loops along memory.
#include <algorithm>
#include <cstdint>

#include "kernels/core/arguments_record.hpp"
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/team.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"

namespace sheaf::cpu {
namespace {

double complex_cost(const sheaf_operand& x) { return cost::of_item + elements_of(x); }

template <class T>
struct ComplexUpdateRecord : Record {
  plugin::ComplexUpdate<T> update;

  void move(Mover& to) { to(update.x.stored, update.y.stored, update.result, update.alpha); }
};

template <class T>
void run_complex_update(Record& record, const Context& context) {
  constexpr std::int64_t block_size = 1 << 15;  // one thread's share of a large item
  const plugin::ComplexUpdate<T>& update = static_cast<ComplexUpdateRecord<T>&>(record).update;
  const auto run_block = [&](std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
    update.run([&, result = update.result](auto value) {
      for (std::int64_t i = row; i < row + rows; ++i) {
        for (std::int64_t j = col; j < col + cols; ++j) result(i, j) = value(i, j);
      }
    });
  };
  const std::int64_t width = std::min(update.result.cols, block_size);
  context.threads.for_blocks(update.result.rows, update.result.cols, block_size / width, width, run_block);
}

void encode_complex_update(const plugin::Item& item, Recorder& recorder) {
  if (item.operands().back().address == 0) return;
  visit_type<complex_types>(item.type(), [&]<class T>(T) {
    recorder.add<ComplexUpdateRecord<T>>(run_complex_update<T>).update = plugin::ComplexUpdate<T>::of(item);
  });
  recorder.add_cost(complex_cost(item.operands().back()));
}

template <class T>
std::optional<plugin::Failure> reduce(const plugin::Arguments<schema::Dot>& op, const Context& /*context*/) {
  auto x = op.x.input<T>();
  auto y = op.y.input<T>();
  if (!x.stored.empty()) straighten(x.stored, y.stored);
  T sum = 0;
  plugin::share_elements(plugin::Alone{}, x.rows(), x.cols(),
                         [&](std::int64_t i, std::int64_t j) { sum += x(i, j) * y(i, j); });
  op.result.as<T>()(0, 0) = sum;
  return std::nullopt;
}

template <class T>
std::optional<plugin::Failure> reduce(const plugin::Arguments<schema::Norm2>& op, const Context& /*context*/) {
  using R = plugin::RealOf<T>;
  auto x = op.x.as<T>();
  if (!x.empty()) straighten(x);
  plugin::SumOfSquares squares;
  plugin::share_elements(plugin::Alone{}, x.rows, x.cols,
                         [&](std::int64_t i, std::int64_t j) { squares.add(x(i, j)); });
  op.result.as<R>()(0, 0) = static_cast<R>(squares.root());
  return std::nullopt;
}

template <template <class> class Op>
void encode_complex_sum(const plugin::Item& item, Recorder& recorder) {
  const auto op = arguments<Op>(item);
  visit_type<complex_types>(item.type(), [&]<class T>(T) { ArgumentsRecord<Op>::add(item, op, reduce<T>, recorder); });
  recorder.add_cost(complex_cost(op.x));
}

constexpr Encoders complex_updates = for_all_instruction_sets(encode_complex_update);
const Registration complex_axpy_op(SHEAF_OP_COMPLEX_AXPY, complex_types, complex_updates);
const Registration complex_scale_op(SHEAF_OP_COMPLEX_SCALE, complex_types, complex_updates);
const Registration complex_fill_op(SHEAF_OP_COMPLEX_FILL, complex_types, complex_updates);
const Registration complex_hadamard_op(SHEAF_OP_COMPLEX_HADAMARD, complex_types, complex_updates);
const Registration conjugate_copy_op(SHEAF_OP_CONJUGATE_COPY, complex_types, complex_updates);
const Registration complex_dot_op(SHEAF_OP_COMPLEX_DOT, complex_types,
                                  for_all_instruction_sets(encode_complex_sum<schema::Dot>));
const Registration complex_norm2_op(SHEAF_OP_COMPLEX_NORM2, complex_types,
                                    for_all_instruction_sets(encode_complex_sum<schema::Norm2>));

}  // namespace
}  // namespace sheaf::cpu
