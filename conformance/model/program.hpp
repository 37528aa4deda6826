// A batch and its data as plain values, which both the host model and a backend can run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "number.hpp"
#include "sheaf/ops/schema.hpp"
#include "sheaf/plugin/data_type.hpp"

namespace sheaf::check {

/// The contents of a buffer.
struct Array {
  DataType type = DataType::f32;
  /// Each can be held exactly in `type`. A complex element takes two: its real part, and then its imaginary part.
  std::vector<double> values;
  bool written = false;  ///< An item's output lies in it.

  /// How many values an element takes.
  [[nodiscard]] std::int64_t parts() const { return is_complex(type) ? 2 : 1; }
  /// In elements.
  [[nodiscard]] std::int64_t length() const { return std::ssize(values) / parts(); }

  [[nodiscard]] Number get(std::int64_t index) const;

  // These round to the type. A real one drops the imaginary part.
  void set(std::int64_t index, Number value);
  void append(Number value);
};

using Arrays = std::vector<Array>;

/// A strided matrix in one of a program's arrays. A vector is one column.
struct View {
  std::size_t array = 0;
  std::int64_t rows = 1;
  std::int64_t cols = 1;
  std::int64_t offset = 0;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  bool conjugated = false;  ///< Its item reads the conjugates of what is stored.

  [[nodiscard]] std::int64_t index(std::int64_t row, std::int64_t col) const {
    return offset + row * row_stride + col * col_stride;
  }

  /// Where each element is, row by row.
  [[nodiscard]] std::vector<std::int64_t> indices() const;

  /// The smallest index of an element.
  [[nodiscard]] std::int64_t lowest() const;

  /// How many elements lie from the lowest to the highest, gaps included.
  [[nodiscard]] std::int64_t extent() const;

  bool operator==(const View&) const = default;
};

/// Stands for an optional operand that is left out.
inline constexpr View absent{.array = SIZE_MAX, .rows = 0, .cols = 0};

/// The elements as an item reads them, row by row.
std::vector<Number> elements_in(const View& view, const Arrays& arrays);

/// Makes them `values`, but for rounding.
void set_elements(const View& view, std::span<const Number> values, Arrays& arrays);

/// How a matrix lies in memory: in lines, which are its rows or its columns.
struct Form {
  bool column_major = false;
  std::int64_t step = 1;     ///< Between the elements of a line.
  std::int64_t padding = 0;  ///< After each line.
  bool flip_rows = false;    ///< Negates the row stride.
  bool flip_cols = false;
};

/// A view in array 0 whose lowest element is at index 0.
View lay_out(std::int64_t rows, std::int64_t cols, const Form& form);

/// `value`, unless `element` is set.
struct Coefficient {
  Number value = 0;
  std::optional<View> element{};
};

/// What an op and its arguments are called, in the order that an Aggregate takes them.
struct Signature {
  std::string_view op;
  std::vector<std::string_view> operands;
  std::vector<std::string_view> reals{};
  std::vector<std::string_view> integers{};
  std::vector<std::string_view> lists{};
  const schema::Schema* schema = nullptr;  ///< Of a native op.
};

/// That of one of Sheaf's native ops, from its schema.
const Signature& signature_of(std::string_view op);

struct Item {
  std::uint32_t op = 0;
  std::vector<View> operands;
  std::vector<Coefficient> reals;
  std::vector<std::int64_t> integers{};
  std::vector<std::vector<std::int64_t>> lists{};
  const Signature* signature = nullptr;  ///< The six ops of the host model need none.

  /// Of one of those six.
  [[nodiscard]] const View& output() const { return operands.back(); }

  /// The operands that are present, and the elements that hold coefficients.
  [[nodiscard]] std::vector<View*> views();
};

const Signature& signature_of(const Item& item);

struct Program {
  Arrays arrays;
  std::vector<Item> items;
};

bool is_floating(DataType type);

/// The type of a complex type's parts, or else the type itself.
DataType part_type(DataType type);

/// What an item of this type computes in, and rounds its coefficients to: f32 for f16 and bf16.
DataType arithmetic_type(DataType type);

/// The nearest value that the type holds. An integer must be within its range, or else negative, which gives 0.
double round_to(DataType type, double value);
Number round_to(DataType type, Number value);

/// The fewest digits that tell the value from the others of its type.
std::string text_of(DataType type, Number value);

/// One line for the item, and one for each argument, with the values of the small ones.
std::string describe(const Item& item, const Arrays& arrays);

}  // namespace sheaf::check
