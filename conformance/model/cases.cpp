#include "cases.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "sheaf/op_info.hpp"

namespace sheaf::check {
namespace {

/// What must not be read: NaN, or an integer that is no index.
double poison(DataType type) {
  return is_floating(type) ? std::numeric_limits<double>::quiet_NaN() : round_to(type, -77);
}

/// Not NaN, which a stray `+=` would leave as it is.
double guard_value(DataType type) { return round_to(type, size_of(type) <= 2 ? 96 : 77777); }

}  // namespace

void Cases::gemm(const GemmCase& gemm) {
  const std::int64_t m = random_->at_most(gemm.m);
  const std::int64_t n = random_->at_most(gemm.n);
  const std::int64_t k = random_->at_most(gemm.k);
  const bool multiplies = round_to(type_, gemm.alpha) != 0;
  program_.items.push_back({SHEAF_OP_GEMM,
                            {input(lay_out(m, k, random_->at_most(gemm.a)), multiplies),
                             input(lay_out(k, n, random_->at_most(gemm.b)), multiplies),
                             output(lay_out(m, n, random_->at_most(gemm.c)), round_to(type_, gemm.beta) != 0)},
                            {coefficient(gemm.alpha), coefficient(gemm.beta)}});
}

void Cases::gemm(std::int64_t m, std::int64_t n, std::int64_t k, std::uint64_t transposes, std::int64_t padding) {
  const auto form = [&](unsigned bit) { return Form{.column_major = (transposes & bit) != 0, .padding = padding}; };
  gemm({m, n, k, form(1), form(2), form(4), alpha(), beta()});
}

void Cases::strided_gemm(std::int64_t m, std::int64_t n, std::int64_t k) {
  gemm({m, n, k, random_->form(), random_->form(), random_->form(), alpha(), beta()});
}

void Cases::dot(std::int64_t length, const Form& x, const Form& y) {
  length = random_->at_most(length);
  program_.items.push_back({SHEAF_OP_DOT,
                            {input(lay_out(length, 1, random_->at_most(x))),
                             input(lay_out(length, 1, random_->at_most(y))), output({}, false)},
                            {}});
}

void Cases::element_wise(std::uint32_t op, std::int64_t rows, std::int64_t cols, const Form& from, const Form& to) {
  rows = random_->at_most(rows);
  cols = random_->at_most(cols);
  Item item{op, {}, {}};
  if (op != SHEAF_OP_COPY) item.reals.push_back(coefficient(op == SHEAF_OP_AXPY ? alpha() : factor({-3, 0.5, 1})));
  if (op == SHEAF_OP_AXPY || op == SHEAF_OP_COPY) {
    item.operands.push_back(input(lay_out(rows, cols, random_->at_most(from))));
  }
  item.operands.push_back(
      output(lay_out(rows, cols, random_->at_most(to)), op == SHEAF_OP_AXPY || op == SHEAF_OP_SCALE));
  program_.items.push_back(std::move(item));
}

void Cases::other_ops(std::int64_t rows, std::int64_t cols, const Form& from, const Form& to) {
  dot(rows * cols, from, to);
  for (const std::uint32_t op : {SHEAF_OP_AXPY, SHEAF_OP_SCALE, SHEAF_OP_FILL, SHEAF_OP_COPY}) {
    element_wise(op, rows, cols, from, to);
  }
}

void Cases::zero_a_stride(std::int64_t inputs) {
  View& view = program_.items.back().operands.at(random_->between(0, inputs - 1));
  (view.cols > 1 && random_->one_in(2) ? view.col_stride : view.row_stride) = 0;
}

double Cases::factor(std::initializer_list<double> exact) {
  if (values_ == Values::integers || !random_->one_in(2)) return random_->one_of(exact);
  const double size = random_->one_of({1.0, 1e-9, 1e9});
  return size * random_->value(Values::reals);
}

View Cases::input(View view, bool is_read) { return input(view, type_, drawn(view, is_read)); }

View Cases::output(View view, bool is_read) { return output(view, type_, drawn(view, is_read)); }

View Cases::input(View view, DataType type, const std::vector<double>& values) {
  return add_array(view, {type, values}, poison(type));
}

View Cases::output(View view, DataType type, const std::vector<double>& values) {
  return add_array(view, {type, values, true}, guard_value(type));
}

Coefficient Cases::coefficient(double value) {
  if (!holds_coefficients_ || !random_->one_in(2)) return {value};
  const bool fits_f32 = round_to(DataType::f32, value) == value;
  return {value, input({}, fits_f32 && random_->one_in(2) ? DataType::f32 : DataType::f64, {value})};
}

void Cases::add(const Signature& signature, Item item) {
  item.op = op_info(signature.op).number;
  item.signature = &signature;
  program_.items.push_back(std::move(item));
}

std::vector<double> Cases::drawn(const View& view, bool is_read) {
  std::vector<double> values(view.rows * view.cols, poison(type_));
  if (is_read) std::ranges::generate(values, [&] { return random_->value(values_); });
  return values;
}

View Cases::add_array(View view, const Array& contents, double surroundings) {
  view.array = program_.arrays.size();
  view.offset += margin_;
  std::vector<double> values(view.extent() + 2 * margin_, surroundings);
  std::size_t next = 0;
  for (const std::int64_t at : view.indices()) values[at] = round_to(contents.type, contents.values.at(next++));
  program_.arrays.push_back({contents.type, std::move(values), contents.written});
  return view;
}

double Cases::alpha() { return factor({1, 1, -1, 2, 0.5}); }

double Cases::beta() { return factor({0, 0, 1, 1, -2, -0.25}); }

}  // namespace sheaf::check
