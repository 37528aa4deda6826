// Plans on other buffers.
#include <array>

#include "set_tools.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("a rebound plan moves items, sets and coefficients, and the first plan stays as it was") {
  const DataBuffer x = counting(f64, 4);
  const DataBuffer y = backend().zeros(f64, 4);
  const DataBuffer alphas = backend().upload(Floats{1, 2, 3});
  const Matrices pairs = x.matrices({.rows = 2, .count = 2});
  const Matrices overlapping = y.matrices({.rows = 2, .offsets = Ints{0, 1}});  // so its op becomes items
  const Plan plan = plan_of(each::Axpy{pairs, y.matrices({.rows = 2, .count = 2}), elements_of(alphas).select({1, 0})},
                            each::Axpy{pairs, overlapping, alphas.element(2)}, Scale{y.element(3), alphas.element(1)});

  const DataBuffer other_x = backend().upload(Doubles{10, 20, 30, 40, 50});
  const DataBuffer other_y = backend().zeros(f64, 6);
  const DataBuffer other_alphas = backend().upload(Floats{-1, -2, -3});
  const Plan moved = plan.rebind({{y, other_y.view({2})}, {x, other_x}});
  moved.run();
  CHECK(values_of(other_y) == Doubles{0, 0, 50, 190, 150, 80});
  moved.rebind({{alphas, other_alphas}, {other_y.view({2}), y}}).run();
  CHECK(values_of(y) == Doubles{-50, -190, -150, 80});
  y.fill(0);
  plan.run();
  plan.rebind({}).run();
  CHECK(values_of(y) == Doubles{10, 38, 30, 24});
  CHECK(moved.size() == 5);
}

TEST_CASE("whole buffers move with each op, again and again, and then in part") {
  const auto make = [](double first) {
    return std::array{backend().upload(Doubles{first, 1, 1, 5, 2, 7, 3, 9}), backend().zeros(f64, 24),
                      backend().upload(Doubles{first / 2}), backend().zeros(i32, 4)};
  };
  const auto plan_on = [](const std::array<DataBuffer, 4>& buffers) {
    const auto& [x, y, alpha, integers] = buffers;
    const auto square = [&](std::int64_t number) { return buffers[1].matrix(2, 2, 4 * number); };
    const Matrix a = x.matrix(2, 2);
    return plan_of(Gemm{a, a, square(0)}, Gemm{a, a, square(0), 1, 1}, Gemm{a, a, square(1), alpha.element(0)},
                   Copy{a, square(2)}, Cholesky{square(2)}, CholeskySolve{square(2), square(0)},
                   Axpy{a.transposed(), square(1), alpha.element(0)}, Lu{square(1), integers.vector(2)},
                   LuSolve{square(1), integers.vector(2), square(0)}, Hadamard{a, square(0), square(3)},
                   Dot{x.vector(8), y.vector(8), y.element(16)}, Dot{x.vector(4, 0, 2), y.vector(4), y.element(17)},
                   Norm2{square(3), y.element(18)}, Divide{y.element(18), alpha.element(0), y.element(19)},
                   Fill{y.vector(2, 20), 3}, Copy{x.vector(2), integers.vector(2, 2)});
  };
  const auto first = make(4);
  Plan plan = plan_on(first);
  auto now = first;
  for (const double value : {6.0, 8.0, 10.0}) {
    const auto next = make(value);
    const DataBuffer output = value < 10 ? next[1] : next[1].view({0, 22});
    plan = plan.rebind({{now[0], next[0]}, {now[1], output}, {now[2], next[2]}, {now[3], next[3]}});
    plan.run();
    const auto expected = make(value);
    plan_on(expected).run();
    CHECK(values_of(next[1]) == values_of(expected[1]));
    CHECK(values_of(next[3]) == values_of(expected[3]));
    now = next;
  }
  CHECK(values_of(first[1]) == Doubles(24, 0));
}

TEST_CASE("buffers can be swapped, and views of one buffer moved apart, together or along it") {
  const DataBuffer x = counting(f64, 2);
  const DataBuffer y = backend().upload(Doubles{10, 20});
  plan_of(each::Axpy{elements_of(x), elements_of(y)}).rebind({{x, y}, {y, x}}).run();
  CHECK(values_of(x) == Doubles{11, 22});

  const DataBuffer all = counting(f64, 6);
  const auto third = [&](std::int64_t which) { return all.view({2 * which, 2}); };
  const Plan plan = plan_of(Axpy{all.vector(2), all.vector(2, 2)});
  plan.rebind({{third(0), y}}).run();
  CHECK(values_of(all) == Doubles{1, 2, 13, 24, 5, 6});
  plan.rebind({{third(1), third(2)}, {third(0), third(1)}}).run();
  CHECK(values_of(all) == Doubles{1, 2, 13, 24, 18, 30});
  plan_of(Axpy{x.vector(2), y.vector(2)}).rebind({{x, third(2)}, {y, third(0)}}).run();
  CHECK(values_of(all) == Doubles{19, 32, 13, 24, 18, 30});
}

TEST_CASE("inputs may come to overlap, and a new buffer need only hold what the plan uses") {
  const DataBuffer x = counting(f64, 9);
  const DataBuffer y = counting(f64, 9);
  const DataBuffer result = backend().zeros(f64, 1);
  const DataBuffer both = backend().upload(Doubles{3, 4});
  both.set_constant();
  plan_of(Dot{x.vector(2), y.vector(2), result.element(0)}).rebind({{x, both}, {y, both}}).run();
  CHECK(values_of(result) == Doubles{25});
}

TEST_CASE("a rebound plan calls host ops on the new buffers, and keeps its scratch") {
  if (!runs_host_ops()) return;
  const DataBuffer x = counting(f64, 2);
  const DataBuffer y = backend().zeros(f64, 2);
  Batch batch;
  const Matrices between = batch.scratch(f64, {.rows = 1, .count = 2});
  batch.add(each::Copy{elements_of(x), between});
  batch.add(add_index_op(), each::HostArguments{.operands = {between, elements_of(y)}, .reals = {x.element(1)}});
  const Plan plan = backend().executor().prepare(batch).rebind({{x, backend().upload(Doubles{5, 10})}});
  batch = {};
  plan.run();
  CHECK(values_of(y) == Doubles{52, 103});
}

TEST_CASE("the failures of a rebound plan belong to its own buffers") {
  const DataBuffer good = counting(f64, 3);
  const DataBuffer bad = backend().upload(Doubles{4, -1, 9});
  const Plan plan = plan_of(Scale{good.element(0), 4}, each::Cholesky{elements_of(good)}).rebind({{good, bad}});
  const Event event = plan.submit();
  CHECK(values_of(good) == Doubles{1, 2, 3});
  check_error(ErrorCode::item_failed, {"item 2", "member 1 of add call 1"}, [&] { (void)values_of(bad); });
  CHECK(places_of(event.report()) == Ints{2, 1, 1});
  CHECK(bad.get<double>(0) == 4);
}

TEST_CASE("a rebound plan holds its new buffers, and not the old ones") {
  const DataBuffer y = backend().zeros(f64, 2);
  backend().executor().wait();
  const std::uint64_t before = backend().live_bytes();
  Plan plan;
  {
    const DataBuffer x = backend().zeros(f64, 1000);
    const each::Axpy sums{x.matrices({.rows = 1, .count = 2}), elements_of(y)};
    const each::Axpy as_items{x.element(0), y.matrices({.rows = 1, .offsets = Ints{0, 0}})};
    plan = plan_of(sums, as_items, Fill{x.vector(0), 1}).rebind({{x, counting(f64, 2)}});
  }
  CHECK(backend().live_bytes() == before + 2 * sizeof(double));
  plan.run();
  CHECK(values_of(y) == Doubles{3, 2});
}

TEST_CASE("rebinding refuses what the plan was not checked for") {
  const DataBuffer x = counting(f64, 4);
  const DataBuffer y = counting(f64, 4);
  const DataBuffer spare = counting(f64, 6);
  const Plan plan = plan_of(each::Axpy{elements_of(x), elements_of(y)});
  const auto refused = [&](ErrorCode code, const Words& words, const std::vector<Rebinding>& pairs) {
    check_error(code, words, [&] { (void)plan.rebind(pairs); });
  };
  refused(invalid, {"pair 1", "empty"}, {{x, spare}, {y, {}}});
  refused(invalid, {"empty"}, {{{}, spare}});
  refused(invalid, {"f64", "f32"}, {{x, counting(f32, 4)}});
  refused(invalid, {"new buffer"}, {{x, load_backend({}, {.separate = true}).zeros(f64, 4)}});
  refused(invalid, {"compressed"}, {{x, compress(spare, Codec::f16)}});
  refused(ErrorCode::out_of_range, {"4 elements", "only 3"}, {{y, spare.view({1, 3})}});
  refused(invalid, {"does not use"}, {{spare, x}});
  refused(invalid, {"overlaps that of pair"}, {{x, spare}, {x.view({1}), spare}});
  refused(invalid, {"overlap"}, {{x, y}});
  refused(invalid, {"overlap"}, {{y, x}});
  refused(invalid, {"overlap"}, {{x, spare}, {y, spare.view({2})}});
  check_error(invalid, {"partly"}, [&] { (void)plan_of(Fill{x.vector(4), 0}).rebind({{x.view({1}), spare}}); });
  check_error(invalid, {"overlap"}, [&] { (void)plan_of(Scale{x.vector(4), y.element(0)}).rebind({{y, x}}); });
  check_error(invalid, {"Plan"}, [&] { (void)Plan().rebind({}); });
  if (wraps_host_memory(backend())) refused(invalid, {"overlap"}, {{x, backend().adopt(f64, y.address(), 4, false)}});
  spare.set_constant();
  refused(invalid, {"output y", "read-only"}, {{y, spare}});

  plan.run();
  CHECK(values_of(y) == Doubles{2, 4, 6, 8});
}

}  // namespace
}  // namespace sheaf::test
