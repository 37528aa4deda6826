// The solver, norm and scalar ops as a program writes them. The checker's cases sweep their kernels.

#include "checks.hpp"

namespace sheaf::test {
namespace {
namespace solver_ops {

using enum ErrorCode;

Doubles held(const DataBuffer& buffer) { return buffer.to_vector<double>(); }

TEST_CASE("a Cholesky and its solve use the triangle that they are told to") {
  for (const DataType type : real_types) {
    const DataBuffer a = buffer_of(type, {4, 99, 2, 17, /**/ 4, 2, 99, 17});
    const DataBuffer b = buffer_of(type, {8, 36, /**/ 8, 36});
    run(Cholesky{.a = a.matrix(2, 2)}, CholeskySolve{.factor = a.matrix(2, 2), .b = b.vector(2)},
        Cholesky{.a = a.matrix(2, 2, 4), .triangle = Triangle::upper},
        CholeskySolve{.factor = a.matrix(2, 2, 4), .b = b.vector(2, 2), .triangle = Triangle::upper});
    CHECK(held(a) == Doubles{2, 99, 1, 4, /**/ 2, 1, 99, 4});
    CHECK(held(b) == Doubles{1, 2, /**/ 1, 2});
  }
}

TEST_CASE("each field of a TriangularSolve has its effect") {
  const DataBuffer a = buffer_of(DataType::f64, {2, 6, 1, 4});
  const DataBuffer b = buffer_of(DataType::f64, Doubles(10, 8));
  const Matrix t = a.matrix(2, 2);
  run(TriangularSolve{.a = t, .b = b.vector(2, 0)},
      TriangularSolve{.a = t, .b = b.matrix(1, 2, 2), .side = Side::right, .triangle = Triangle::upper},
      TriangularSolve{.a = t, .b = b.vector(2, 4), .triangle = Triangle::upper},
      TriangularSolve{.a = t, .b = b.vector(2, 6), .transposed = true},
      TriangularSolve{.a = t, .b = b.vector(2, 8), .unit_diagonal = true});
  CHECK(held(b) == Doubles{4, 1, /**/ 4, -4, /**/ -2, 2, /**/ 3, 2, /**/ 8, 0});
}

TEST_CASE("an Lu's pivots count from 0, and its solve may be transposed") {
  for (const DataType index_type : {DataType::i32, DataType::i64}) {
    const DataBuffer a = buffer_of(DataType::f32, {1, 4, 2, 4});
    const DataBuffer pivots = backend().zeros(index_type, 2);
    const DataBuffer b = buffer_of(DataType::f32, {9, 10, /**/ 5, 12});
    run(Lu{.a = a.matrix(2, 2), .pivots = pivots.vector(2)},
        LuSolve{.factors = a.matrix(2, 2), .pivots = pivots.vector(2), .b = b.vector(2)},
        LuSolve{.factors = a.matrix(2, 2), .pivots = pivots.vector(2), .b = b.vector(2, 2), .transposed = true});
    CHECK(held(a) == Doubles{2, 4, 0.5, 2});
    CHECK(held(pivots) == Doubles{1, 1});
    CHECK(held(b) == Doubles{1, 2, /**/ 1, 2});
  }
}

TEST_CASE("a bad pivot is named, and the other items run") {
  const DataBuffer a = buffer_of(DataType::f64, {1, 2, 2, 1, /**/ 1, 2, 2, 4, /**/ 9});
  const DataBuffer pivots = backend().upload<std::int32_t>({0, 0, /**/ 0, 2});
  const DataBuffer b = buffer_of(DataType::f64, {5, 6});
  const Batch batch = batch_of(Cholesky{a.matrix(2, 2)}, Lu{a.matrix(2, 2, 4), pivots.vector(2)},
                               LuSolve{a.matrix(2, 2, 4), pivots.vector(2, 2), b.vector(2)}, Cholesky{a.element(8)});
  check_error(item_failed,
              {"3 items failed", "item 0 (cholesky): pivot 1", "not positive definite", "item 1 (lu): pivot 1",
               "singular", "item 2 (lu_solve): pivots[1] is no row", "count from 0"},
              [&] { backend().executor().run(batch); });
  CHECK(a.get<double>(8) == 3);
  CHECK(held(b) == Doubles{5, 6});
}

TEST_CASE("a vector is normalised, and a quotient taken, without a trip to the host") {
  const DataBuffer x = buffer_of(DataType::f64, {0, -0x1p700, 0});
  const DataBuffer s = backend().zeros(DataType::f64, 3);
  run(Norm2{.x = x.vector(3), .result = s.element(0)}, Divide{.x = 1, .y = s.element(0), .result = s.element(1)},
      Scale{.x = x.vector(3), .alpha = s.element(1)}, SquareRoot{.x = s.element(0), .result = s.element(2)},
      Multiply{.x = s.element(2), .y = 3, .result = s.element(2)}, Negate{.x = s.element(2), .result = s.element(2)});
  CHECK(held(x) == Doubles{0, -1, 0});
  CHECK(held(s) == Doubles{0x1p700, 0x1p-700, -0x3p350});
}

struct SolverRefusal {
  DataBuffer a = counting(DataType::f64, 50);
  DataBuffer b = counting(DataType::f64, 50);
  DataBuffer narrow = counting(DataType::f32, 50);
  DataBuffer pivots = backend().zeros(DataType::i32, 50);

  void refused(const auto& bad, Words words, ErrorCode code = invalid_argument) const {
    words.emplace_back("item 1");
    check_error(code, words, [&] { run(Fill{.x = b.vector(50), .value = -1}, bad); });
    CHECK(held(a) == held(narrow));
    CHECK(held(b) == held(narrow));
  }
};

TEST_CASE_FIXTURE(SolverRefusal, "a factorisation or a solve of the wrong shape is refused") {
  refused(Cholesky{a.matrix(2, 3)}, {"cholesky", "2 x 3", "square"});
  refused(Cholesky{a.matrix(0, 3)}, {"cholesky", "square"});
  refused(CholeskySolve{a.matrix(3, 2), b.vector(3)}, {"cholesky_solve", "factor", "square"});
  refused(CholeskySolve{a.matrix(3, 3), b.matrix(2, 3)}, {"cholesky_solve", "b is 2 x 3", "n x k"});
  refused(TriangularSolve{a.matrix(3, 3), b.matrix(2, 3)}, {"triangular_solve", "3 rows"});
  refused(TriangularSolve{a.matrix(3, 3), b.vector(3), Side::right}, {"triangular_solve", "3 columns"});
  refused(Lu{a.matrix(5, 3), pivots.vector(5)}, {"lu", "5 pivots", "must be 3"});
  refused(LuSolve{a.matrix(3, 4), pivots.vector(3), b.vector(3)}, {"lu_solve", "factors", "square"});
  refused(LuSolve{a.matrix(3, 3), pivots.vector(2), b.vector(3)}, {"lu_solve", "pivots is 2 x 1", "n x 1"});
  refused(LuSolve{a.matrix(3, 3), pivots.vector(3), b.vector(4)}, {"lu_solve", "b is 4 x 1", "n x k"});
  refused(Cholesky{a.matrix(2, 2), static_cast<Triangle>(2)}, {"triangle", "0 (lower) or 1 (upper)"});
  refused(TriangularSolve{a.matrix(2, 2), b.vector(2), static_cast<Side>(7)}, {"side", "7"});
  refused(Aggregate{.name = "norm2", .arguments = {a.vector(3), b.vector(2)}}, {"norm2", "one element"});
  refused(Lu{a.matrix(3, 3), pivots.vector(3, 48)}, {"pivots", "50"}, out_of_range);
  refused(Cholesky{a.matrix(8, 8)}, {"a", "63"}, out_of_range);
}

TEST_CASE_FIXTURE(SolverRefusal, "a factorisation, a solve or a norm in the wrong types is refused") {
  refused(CholeskySolve{narrow.matrix(2, 2), b.vector(2)}, {"f32", "f64"});
  refused(TriangularSolve{narrow.matrix(2, 2), b.vector(2)}, {"f32", "f64"});
  refused(LuSolve{narrow.matrix(2, 2), pivots.vector(2), b.vector(2)}, {"f32", "f64"});
  refused(Norm2{narrow.vector(2), b.element(0)}, {"norm2", "f32", "f64"});
  refused(Lu{a.matrix(2, 2), b.vector(2)}, {"pivots", "f64", "i32"});
  refused(Cholesky{pivots.matrix(2, 2)}, {"cholesky", "i32"}, unsupported);
  refused(Negate{1, pivots.element(0)}, {"negate", "i32"}, unsupported);
  refused(Divide{pivots.element(0), 2, b.element(0)}, {"divide", "x", "i32"});
}

TEST_CASE_FIXTURE(SolverRefusal, "a solver's output that shares an element is refused") {
  refused(Cholesky{a.matrix(3, 3, 0, 1, 1)}, {"cholesky", "a"});
  refused(CholeskySolve{a.matrix(3, 3), a.vector(3, 8)}, {"factor", "b"});
  refused(TriangularSolve{a.matrix(2, 2), a.vector(2, 1, 3)}, {"a", "b"});  // also in the half that is not read
  refused(TriangularSolve{a.matrix(2, 2), a.matrix(2, 2)}, {"a", "b"});
  refused(Lu{a.matrix(3, 3), pivots.vector(3, 0, 0)}, {"lu", "pivots"});
  refused(LuSolve{a.matrix(3, 3), pivots.vector(3), b.vector(3, 0, 0)}, {"lu_solve", "b"});
  refused(Norm2{a.vector(3), a.element(2)}, {"norm2", "x", "result"});
}

}  // namespace solver_ops
}  // namespace
}  // namespace sheaf::test
