#include "program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "sheaf/ops/all.hpp"

namespace sheaf::check {
namespace {

constexpr std::int64_t most_values_shown = 24;

std::string describe_view(const View& view, const Arrays& arrays) {
  const Array& array = arrays[view.array];
  std::string text = fmt::format("{} x {} {} in buffer {}, offset {}", view.rows, view.cols, name_of(array.type),
                                 view.array, view.offset);
  if (view.conjugated) text = "the conjugate of " + text;
  if (view.extent() == 0) return text;
  if (view.rows > 1) text += fmt::format(", row stride {}", view.row_stride);
  if (view.cols > 1) text += fmt::format(", column stride {}", view.col_stride);
  if (view.rows * view.cols > most_values_shown) return text;
  text += " = [";
  for (std::int64_t row = 0; row < view.rows; ++row) {
    for (std::int64_t col = 0; col < view.cols; ++col) {
      if (row != 0 || col != 0) text += col == 0 ? "; " : ", ";
      text += text_of(array.type, array.get(view.index(row, col)));
    }
  }
  return text + "]";
}

/// By op number.
const std::vector<Signature>& native_signatures() {
  static const std::vector<Signature> all = [] {
    std::vector<Signature> by_number;
    const auto list = [](const auto& names) { return std::vector<std::string_view>(names.begin(), names.end()); };
    schema::NativeOps::for_each([&]<template <class> class Op>() {
      const schema::Schema& op = schema::schema_of<Op>;
      by_number.resize(std::max<std::size_t>(by_number.size(), schema::number_of<Op> + 1));
      by_number[schema::number_of<Op>] = {op.name, list(op.operands), list(op.reals), list(op.integers), {}, &op};
    });
    return by_number;
  }();
  return all;
}

std::string describe_integer(const Signature& op, std::size_t which, std::int64_t value) {
  const auto choices =
      op.schema != nullptr ? op.schema->integer_rules[which].choices : std::span<const std::string_view>();
  return value >= 0 && value < std::ssize(choices) ? fmt::format("{} ({})", value, choices[value])
                                                   : std::to_string(value);
}

}  // namespace

Number Array::get(std::int64_t index) const {
  return is_complex(type) ? Number(values.at(2 * index), values.at(2 * index + 1)) : values.at(index);
}

void Array::set(std::int64_t index, Number value) {
  values.at(parts() * index) = round_to(type, value.re);
  if (is_complex(type)) values.at(2 * index + 1) = round_to(type, value.im);
}

void Array::append(Number value) {
  values.push_back(round_to(type, value.re));
  if (is_complex(type)) values.push_back(round_to(type, value.im));
}

std::vector<std::int64_t> View::indices() const {
  std::vector<std::int64_t> all;
  all.reserve(rows * cols);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t col = 0; col < cols; ++col) all.push_back(index(row, col));
  }
  return all;
}

std::int64_t View::lowest() const {
  if (rows == 0 || cols == 0) return offset;
  return index(row_stride < 0 ? rows - 1 : 0, col_stride < 0 ? cols - 1 : 0);
}

std::int64_t View::extent() const {
  if (rows == 0 || cols == 0) return 0;
  return (rows - 1) * std::abs(row_stride) + (cols - 1) * std::abs(col_stride) + 1;
}

std::vector<Number> elements_in(const View& view, const Arrays& arrays) {
  std::vector<Number> values;
  values.reserve(view.rows * view.cols);
  for (const std::int64_t index : view.indices()) {
    const Number stored = arrays[view.array].get(index);
    values.push_back(view.conjugated ? stored.conjugate() : stored);
  }
  return values;
}

void set_elements(const View& view, std::span<const Number> values, Arrays& arrays) {
  if (std::ssize(values) < view.rows * view.cols) throw std::logic_error("there are too few values for the view");
  auto value = values.begin();
  for (const std::int64_t index : view.indices()) {
    arrays[view.array].set(index, view.conjugated ? value->conjugate() : *value);
    ++value;
  }
}

View lay_out(std::int64_t rows, std::int64_t cols, const Form& form) {
  const std::int64_t line = (form.column_major ? rows : cols) * form.step + form.padding;
  View view{.rows = rows,
            .cols = cols,
            .row_stride = (form.column_major ? form.step : line) * (form.flip_rows ? -1 : 1),
            .col_stride = (form.column_major ? line : form.step) * (form.flip_cols ? -1 : 1)};
  view.offset = -view.lowest();
  return view;
}

std::vector<View*> Item::views() {
  std::vector<View*> all;
  for (View& view : operands) {
    if (view != absent) all.push_back(&view);
  }
  for (Coefficient& real : reals) {
    if (real.element) all.push_back(&*real.element);
  }
  return all;
}

const Signature& signature_of(std::string_view op) {
  const auto found = std::ranges::find(native_signatures(), op, &Signature::op);
  if (found == native_signatures().end()) throw std::logic_error(fmt::format("Sheaf has no op {}", op));
  return *found;
}

const Signature& signature_of(const Item& item) {
  return item.signature != nullptr ? *item.signature : native_signatures().at(item.op);
}

bool is_floating(DataType type) { return type >= DataType::f16; }

DataType part_type(DataType type) {
  if (!is_complex(type)) return type;
  return type == DataType::complex64 ? DataType::f32 : DataType::f64;
}

DataType arithmetic_type(DataType type) { return f16_bf16.has(type) ? DataType::f32 : type; }

double round_to(DataType type, double value) {
  using enum DataType;
  if (type == f32 || type == complex64) return static_cast<float>(value);
  if (type == f64 || type == complex128) return value;
  if (type == f16) return static_cast<float>(Float16(value));
  if (type == bf16) return static_cast<float>(BFloat16(value));
  if (type == f8_e4m3fn) return static_cast<float>(Float8E4M3fn(value));
  if (type == f8_e5m2) return static_cast<float>(Float8E5M2(value));
  if (type == boolean) return value > 0 ? 1 : 0;
  return std::round(type >= u8 ? std::max(value, 0.0) : value) + 0.0;  // an integer has no minus zero
}

Number round_to(DataType type, Number value) {
  return {round_to(type, value.re), is_complex(type) ? round_to(type, value.im) : 0};
}

std::string text_of(DataType type, Number value) {
  if (is_complex(type)) {
    return fmt::format("({}, {})", text_of(part_type(type), value.re), text_of(part_type(type), value.im));
  }
  if (is_floating(type) && size_of(type) <= sizeof(float)) return fmt::format("{}", static_cast<float>(value.re));
  return fmt::format("{}", value.re);
}

std::string describe(const Item& item, const Arrays& arrays) {
  const Signature& names = signature_of(item);
  std::string text(names.op);
  const auto add = [&](std::string_view name, const std::string& value) {
    text += fmt::format("\n  {}: {}", name, value);
  };
  for (std::size_t i = 0; i < item.operands.size(); ++i) {
    if (item.operands[i] != absent) add(names.operands.at(i), describe_view(item.operands[i], arrays));
  }
  for (std::size_t i = 0; i < item.reals.size(); ++i) {
    const Coefficient& real = item.reals[i];
    const DataType widest = real.value.im == 0 ? DataType::f64 : DataType::complex128;
    add(names.reals.at(i), real.element ? describe_view(*real.element, arrays) : text_of(widest, real.value));
  }
  for (std::size_t i = 0; i < item.integers.size(); ++i) {
    add(names.integers.at(i), describe_integer(names, i, item.integers[i]));
  }
  for (std::size_t i = 0; i < item.lists.size(); ++i) {
    add(names.lists.at(i), fmt::format("[{}]", fmt::join(item.lists[i], ", ")));
  }
  return text;
}

}  // namespace sheaf::check
