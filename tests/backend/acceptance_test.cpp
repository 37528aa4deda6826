// Items that look wrong, but are legal.

#include "checks.hpp"
#include "model/host_model.hpp"
#include "model/random.hpp"

namespace sheaf::test {
namespace {

Program on_one_array(std::vector<Item> items, std::int64_t length) {
  Random random(41);
  Doubles values(length);
  for (double& value : values) value = random.value(Values::integers);
  return {{{DataType::f64, values}}, std::move(items)};
}

TEST_CASE("disjoint tiles and interleaved views of one matrix are legal") {
  const auto tile = [](std::int64_t row, std::int64_t col) { return View{0, 20, 20, row * 800 + col * 20, 40, 1}; };
  const auto comb = [](std::int64_t first) { return View{0, 20, 20, first, 80, 2}; };
  const auto column = [](std::int64_t col) { return View{0, 40, 1, col, 40, 0}; };
  check_exact(on_one_array({{SHEAF_OP_GEMM, {tile(1, 0), tile(0, 1), tile(1, 1)}, {{-1}, {1}}},
                            {SHEAF_OP_GEMM, {comb(0), comb(40), comb(1)}, {{1}, {1}}},
                            {SHEAF_OP_AXPY, {column(3), column(4)}, {{.element = View{.offset = 45}}}},
                            {SHEAF_OP_COPY, {View{0, 20, 20, 20, 1, 40}, tile(0, 0)}, {}},
                            {SHEAF_OP_DOT, {column(0), column(2), View{.offset = 41}}, {}},
                            {SHEAF_OP_FILL, {View{0, 2, 5, 1500, 3, 2}}, {{9}}}},
                           1600));
}

TEST_CASE("an item is refused if, and only if, it truly shares an element") {
  Random random(42);
  int legal = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::int64_t rows = random.between(1, 4);
    const std::int64_t cols = random.between(1, 4);
    const auto view = [&] {
      return View{0, rows, cols, random.between(54, 66), random.between(-9, 9), random.between(-9, 9)};
    };
    const Program program = on_one_array({{SHEAF_OP_AXPY, {view(), view()}, {{2}}}}, 121);
    INFO(describe(program.items[0], program.arrays));
    if (is_legal(program.items[0])) {
      ++legal;
      check_exact(program);
    } else {
      check_error(ErrorCode::invalid_argument, {"axpy"}, [&] { run_on(backend(), program); });
    }
  }
  CHECK(legal > 500);
  CHECK(legal < 2500);
}

TEST_CASE("axpy and copy accept the identical view") {
  const DataBuffer x = counting(DataType::f32, 6);
  run(Axpy{x.matrix(2, 3), x.matrix(2, 3), 2}, Copy{x.vector(3, 4, -2), x.vector(3, 4, -2)},
      Axpy{x.matrix(1, 2, 0, 5, 1), x.matrix(1, 2, 0, 9, 1)});  // the stride of a single row means nothing
  CHECK(x.to_vector<float>() == Floats{6, 12, 9, 12, 15, 18});
}

TEST_CASE("an operand with no elements is legal at any offset and stride") {
  const DataBuffer x = counting(DataType::f32, 2);
  for (const std::int64_t any : {std::int64_t{0}, std::int64_t{-1}, std::int64_t{3}, most, least}) {
    CAPTURE(any);
    run(Fill{x.vector(0, any, any), 9}, Scale{x.matrix(most, 0, any, any, any), 9},
        Axpy{x.matrix(0, most, any), x.matrix(0, most, any, 0, 0)}, Copy{x.vector(0, any), x.vector(0, 1)},
        Gemm{x.matrix(0, most, any), x.matrix(most, 0, any), x.matrix(0, 0, any)},
        Gemm{x.matrix(most, 0, any), x.matrix(0, 0, any), x.matrix(most, 0, any)},
        Gemm{x.matrix(1, 0, any), x.matrix(0, 2, any), x.matrix(1, 2), 9, -1});
    run(Scale{x.vector(2), -1});
    CHECK(x.to_vector<float>() == Floats{1, 2});
  }
}

TEST_CASE("a side of length 1 may have any stride") {
  const DataBuffer x = counting(DataType::f32, 4);
  run(Scale{x.vector(1, 0, least), 2}, Scale{x.matrix(1, 2, 1, most, 1), 3}, Scale{x.vector(1, 3, 0), 4});
  CHECK(x.to_vector<float>() == Floats{2, 6, 9, 16});
}

TEST_CASE("an empty batch runs") {
  for (const Ordering ordering : {Ordering::sequential, Ordering::unordered}) {
    const Plan plan = backend().executor().prepare(Batch(ordering));
    CHECK(static_cast<bool>(plan));
    CHECK(plan.size() == 0);
    CHECK(plan.submit().report().empty());
    CHECK_NOTHROW(backend().executor().run(Batch(ordering)));
  }
}

TEST_CASE("read-only memory is a legal input and coefficient") {
  if (!can_wrap()) return;
  const Floats host{1, 2, 3};
  const DataBuffer fixed = backend().wrap(host);
  const DataBuffer y = backend().zeros(DataType::f32, 3);
  run(Axpy{fixed.vector(3), y.vector(3), fixed.element(1)});
  CHECK(y.to_vector<float>() == Floats{2, 4, 6});
}

}  // namespace
}  // namespace sheaf::test
