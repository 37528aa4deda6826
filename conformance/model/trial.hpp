// A program together with what it must give, and the judgement of what a backend gave.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cases.hpp"
#include "program.hpp"
#include "sheaf/error.hpp"

namespace sheaf::check {

/// What a backend left of a program.
struct Result {
  Arrays arrays;
  std::vector<ItemFailure> failures{};
};

/// One way in which a backend does not conform. All but `problem` may be empty.
struct Finding {
  std::string problem;
  std::string expected{};
  std::string actual{};
  std::vector<std::string> items{};  ///< The batch that shows it.

  /// All of the above, in lines.
  [[nodiscard]] std::string text() const;
};

/// What must hold of outputs whose values are left open, such as that some vectors are orthonormal.
struct Property {
  /// It is given the items from `first_item` on.
  std::function<std::optional<Finding>(std::span<const Item>, const Arrays& before, const Arrays& after)> judge;
  std::size_t first_item = 0;
};

struct Trial {
  Trial() = default;

  /// Expects at first that nothing changes.
  explicit Trial(Program given);

  /// The value that an element of a real type must end with.
  double& at(const View& view, std::int64_t row, std::int64_t col = 0) {
    return expected.arrays[view.array].values[view.index(row, col)];
  }

  /// The values that an operand must end with, row by row.
  void expect(const View& view, std::span<const Number> values);
  void expect(const View& view, const std::vector<double>& values);

  /// Lets one element, or each of an operand's, be this far off in each part. Infinity allows any value.
  void allow(const View& view, std::int64_t row, std::int64_t col, double error);
  void allow(const View& view, double error);

  void expect_failure(ErrorCode code, std::int64_t detail, std::size_t item = 0);

  /// Adds the other's items after these, on arrays of their own.
  void append(const Trial& other);

  Program program;
  Result expected;
  std::vector<std::vector<double>> slack;  ///< For each element. Empty for an array that must be exact.
  std::vector<bool> signs_matter;          ///< For each array: whether 0 differs from -0.
  std::vector<Property> properties;
};

/// What the host model gives for the six ops that it knows. With reals there must be one item, which may be off by the
/// documented bound.
Trial modelled(const Program& program, Values values = Values::integers);
inline Trial modelled(const Cases& cases) { return modelled(cases.program(), cases.values()); }

std::vector<std::string> describe_items(const Program& program, std::size_t most = SIZE_MAX);

/// The first fault in the result. All NaNs are equal, and a complex number is one if either part is.
std::optional<Finding> judge(const Trial& trial, const Result& result);

}  // namespace sheaf::check
