#include "blocksparse/check.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "support/error_of.hpp"

namespace {

using blocksparse::check_square;
using doctest::Contains;
using sheaf::DataType;
using sparse::SparseMatrix;
using Entries = std::vector<sparse::Entry>;

constexpr double inf = std::numeric_limits<double>::infinity();

/// Checks `square`, stored in blocks of 2, as the square of `matrix`.
blocksparse::Coverage check(const Entries& matrix, const Entries& square, DataType type = DataType::f64,
                            std::int64_t max_terms = 1000) {
  const std::vector sizes{2, 2, 2};
  const auto stored =
      sheaf::BlockSparse::from_entries(sheaf::load_backend(), type, {sizes, sizes}, SparseMatrix(6, square).arrays());
  return check_square(SparseMatrix(6, matrix), stored, std::vector<std::int64_t>{0, 2, 4}, max_terms);
}

doctest::String fault(const Entries& matrix, const Entries& square, DataType type = DataType::f64) {
  return error_of([&] { check(matrix, square, type); });
}

TEST_CASE("the check finds an element that is wrong, missing or extra") {
  const Entries matrix{{0, 0, 2}, {0, 2, 3}};
  CHECK(check(matrix, {{0, 0, 4}, {0, 2, 6}}).checked == 3);
  CHECK(fault(matrix, {{0, 0, 4}, {0, 2, 7}}) == Contains("(1, 3) of the square is 7, but a plain product gives 6"));
  CHECK(fault(matrix, {{0, 0, 4}}) == Contains("(1, 3) of the square is 0,"));
  CHECK(fault(matrix, {}) == Contains("(1, 1) of the square is 0,"));
  CHECK(fault(matrix, {{0, 0, 4}, {0, 1, 1e-300}, {0, 2, 6}}) == Contains("(1, 2) of the square is 1e-300,"));
  CHECK(fault(matrix, {{0, 0, 4}, {0, 2, 6}, {5, 5, 1}}) == Contains("(6, 6) of the square is 1,"));
  CHECK(fault(matrix, {{0, 0, std::nan("")}, {0, 2, 6}}) == Contains("(1, 1) of the square is nan,"));
  CHECK(fault(matrix, {{0, 0, inf}, {0, 2, 6}}) == Contains("(1, 1) of the square is inf,"));
}

TEST_CASE("the check allows the rounding and underflow of the type, and no more") {
  const double in_floats = 0.1F * 0.1F;
  CHECK_NOTHROW(check({{0, 0, 0.1}}, {{0, 0, in_floats}}, DataType::f32));
  CHECK(fault({{0, 0, 0.1}}, {{0, 0, in_floats}}) == Contains("the check failed"));
  CHECK(fault({{0, 0, 0.1}}, {{0, 0, in_floats * 1.000001}}, DataType::f32) == Contains("the check failed"));
  CHECK_NOTHROW(check({{0, 0, 1e-30}}, {{0, 0, 0}}, DataType::f32));
  CHECK(fault({{0, 0, 1e-30}}, {{0, 0, 0}}) == Contains("the check failed"));
}

TEST_CASE("overflow is told apart from a wrong result") {
  CHECK(fault({{0, 0, 1e30}}, {{0, 0, inf}}, DataType::f32) == Contains("overflows f32; use --dtype f64"));
  CHECK(fault({{0, 0, 1e200}}, {{0, 0, inf}}) == Contains("overflows f64"));
  CHECK(fault({{0, 0, 1e200}}, {{0, 0, 1}}) == Contains("overflows f64"));
}

TEST_CASE("a costly check takes spaced rows, and any that are not finite") {
  const Entries matrix{{0, 0, 1}, {1, 1, 1}, {2, 2, 1}, {3, 3, 1}};
  const blocksparse::Coverage coverage = check(matrix, matrix, DataType::f64, 2);
  CHECK(coverage.checked == 2);
  CHECK(coverage.rows == 4);

  Entries square = matrix;
  square[1].value = inf;
  CHECK(error_of([&] { check(matrix, square, DataType::f64, 2); }) == Contains("(2, 2) of the square is inf"));
}

}  // namespace
