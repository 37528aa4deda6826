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
  if (view.extent() == 0) return text;
  if (view.rows > 1) text += fmt::format(", row stride {}", view.row_stride);
  if (view.cols > 1) text += fmt::format(", column stride {}", view.col_stride);
  if (view.rows * view.cols > most_values_shown) return text;
  text += " = [";
  for (std::int64_t row = 0; row < view.rows; ++row) {
    for (std::int64_t col = 0; col < view.cols; ++col) {
      if (row != 0 || col != 0) text += col == 0 ? "; " : ", ";
      text += text_of(array.type, array.values.at(view.index(row, col)));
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

std::string text_of(DataType type, double value) {
  if (is_floating(type) && size_of(type) <= sizeof(float)) return fmt::format("{}", static_cast<float>(value));
  return fmt::format("{}", value);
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
    add(names.reals.at(i), real.element ? describe_view(*real.element, arrays) : fmt::format("{}", real.value));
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
