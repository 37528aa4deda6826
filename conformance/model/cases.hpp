// Programs of independent items, for sweeping a kernel over sizes and forms.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "program.hpp"
#include "random.hpp"

namespace sheaf::check {

struct GemmCase {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  Form a{};
  Form b{};
  Form c{};
  double alpha = 1;
  double beta = 0;
};

/// Gives each operand an array of its own, with `margin` spare elements at each end. Whatever an item must not read is
/// NaN, and whatever lies round its output is a guard value, so a stray read or write changes the result.
class Cases {
 public:
  Cases(DataType type, Random& random, Values values = Values::integers, std::int64_t margin = 16)
      : type_(type), random_(&random), values_(values), margin_(margin) {}

  void gemm(const GemmCase& gemm);

  /// A gemm with drawn coefficients. Bits 0, 1 and 2 of `transposes` make a, b and c column-major.
  void gemm(std::int64_t m, std::int64_t n, std::int64_t k, std::uint64_t transposes, std::int64_t padding = 0);

  /// A gemm with drawn coefficients and forms.
  void strided_gemm(std::int64_t m, std::int64_t n, std::int64_t k);

  void dot(std::int64_t length, const Form& x, const Form& y);

  /// An axpy, scale, fill or copy. A scale or a fill has no use for `from`.
  void element_wise(std::uint32_t op, std::int64_t rows, std::int64_t cols, const Form& from, const Form& to);

  /// One item of each op but gemm.
  void other_ops(std::int64_t rows, std::int64_t cols, const Form& from, const Form& to);

  /// Sets one stride to 0, in one of the first `inputs` operands of the last item.
  void zero_a_stride(std::int64_t inputs);

  /// One of `exact`. With real values it is often a number that uses every bit, and may be tiny or large.
  double factor(std::initializer_list<double> exact);

  // The parts of an item of any op.

  /// An operand of drawn values, laid out like `view`. It is NaN unless it is read.
  View input(View view, bool is_read = true);
  View output(View view, bool is_read = true);

  /// An operand that holds `values`, row by row.
  View input(View view, DataType type, const std::vector<double>& values);
  View output(View view, DataType type, const std::vector<double>& values);

  /// The number, or after `hold_coefficients` sometimes an element that holds it.
  Coefficient coefficient(double value);

  /// The signature must outlive the program.
  void add(const Signature& signature, Item item);

  void hold_coefficients() { holds_coefficients_ = true; }
  void set_values(Values values) { values_ = values; }

  [[nodiscard]] DataType type() const { return type_; }
  [[nodiscard]] Values values() const { return values_; }
  [[nodiscard]] Random& random() const { return *random_; }
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] Program& program() { return program_; }

 private:
  std::vector<double> drawn(const View& view, bool is_read);
  View add_array(View view, const Array& contents, double surroundings);
  double alpha();
  double beta();

  DataType type_;
  Random* random_;
  Values values_;
  std::int64_t margin_;
  bool holds_coefficients_ = false;
  Program program_;
};

}  // namespace sheaf::check
