// Ops on whole sets.
//
// `each::Gemm` has the fields of Gemm, and so with every op. It means one item for each member of its sets, in order,
// and gives the same result, bit for bit, as a loop that adds them. Its sets must have one size.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sheaf/matrices.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/ops/all.hpp"

namespace sheaf {
namespace each {

// NOLINTBEGIN(google-explicit-constructor): they convert, as in `.a = set, .b = matrix, .alpha = 2`.

/// A set, or a single operand that holds for all members.
class Operand {
 public:
  /// Leaves out an optional operand.
  Operand() = default;
  Operand(Matrices set) noexcept : set_(std::move(set)) {}
  Operand(const Matrix& single) noexcept : single_(single) {}

  /// Empty unless it is a set.
  [[nodiscard]] const Matrices& set() const noexcept { return set_; }
  [[nodiscard]] const Matrix& single() const noexcept { return single_; }

 private:
  Matrices set_;
  Matrix single_;
};

/// A set of 1 x 1 members, which gives each item its own scalar, or a Scalar that holds for all.
class Coefficient {
 public:
  /// Throws if the set is an empty handle.
  Coefficient(Matrices elements) : set_(std::move(elements)) { (void)set_.buffer(); }
  Coefficient(double number) noexcept : single_(number) {}
  template <detail::Complex Number>
  Coefficient(const Number& number) noexcept : single_(number) {}
  Coefficient(const Element& element) noexcept : single_(element) {}
  Coefficient(const Scalar& single) noexcept : single_(single) {}

  /// Empty unless it is a set.
  [[nodiscard]] const Matrices& set() const noexcept { return set_; }
  [[nodiscard]] const Scalar& single() const noexcept { return single_; }

 private:
  Matrices set_;
  Scalar single_ = 0;
};

// NOLINTEND(google-explicit-constructor)

/// The arguments of a HostOp, for each member: `batch.add(op, each::HostArguments{.operands = {x, y}})`.
struct HostArguments {
  std::vector<Operand> operands{};
  std::vector<std::int64_t> integers{};
  std::vector<Coefficient> reals{};
};

}  // namespace each

/// The form of many items at once. Integers, such as a triangle, hold for all members.
struct schema::Each : PlainIntegers {
  template <class Kind, OperandRule Rule>
  using Operand = each::Operand;
  using AnyOperand = each::Operand;
  using Real = each::Coefficient;
  using OptionalReal = std::optional<each::Coefficient>;
};

}  // namespace sheaf
