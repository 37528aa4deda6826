// Making sets, and how the items of ops on them are refused, numbered and kept.
#include "set_tools.hpp"

namespace sheaf::test {
namespace {

/// For each member its rows, cols, offset and two strides.
Ints layout_of(const Matrices& set) {
  Ints all;
  for (std::size_t i = 0; i < set.size(); ++i) {
    const Matrix x = set[i];
    all.insert(all.end(), {x.rows(), x.cols(), x.offset(), x.row_stride(), x.col_stride()});
  }
  return all;
}

TEST_CASE("members lie one after another, or where the shape says") {
  const DataBuffer x = counting(f32, 20);
  const std::vector<std::uint8_t> rows{2, 0, 1};
  const std::vector<int> cols{3, 4, 2};
  CHECK(layout_of(x.matrices({.rows = rows, .cols = cols})) == Ints{2, 3, 0, 3, 1, 0, 4, 6, 4, 1, 1, 2, 6, 2, 1});
  CHECK(layout_of(x.matrices({.rows = 2, .cols = 3, .layout = Layout::column_major, .count = 2})) ==
        Ints{2, 3, 0, 1, 2, 2, 3, 6, 1, 2});
  CHECK(layout_of(x.matrices({.rows = 2, .offsets = Ints{18, 0, 1}})) ==
        Ints{2, 1, 18, 1, 1, 2, 1, 0, 1, 1, 2, 1, 1, 1, 1});
  CHECK(layout_of(x.matrices({.rows = 2, .cols = 2, .row_strides = Ints{-3, 4}, .col_strides = 1})) ==
        Ints{2, 2, 3, -3, 1, 2, 2, 5, 4, 1});
  CHECK(x.matrices({.rows = Ints{}}).size() == 0);
  CHECK(x.matrices({.rows = Ints{1, 0}, .cols = Ints{1, most}, .offsets = Ints{19, least}})[1].cols() == most);
}

TEST_CASE("a set needs neither its arrays nor its buffer's handle, and counts from the start of a view") {
  const DataBuffer out = backend().zeros(f64, 4);
  Matrices set;
  {
    Ints offsets(700, 0);  // more than are read at once
    offsets.back() = 2;
    set = counting(f64, 9).view({5}).matrices({.rows = 2, .offsets = offsets});
  }
  run(each::Copy{set.select({699, 0}), out.matrices({.rows = 2, .count = 2})});
  CHECK(values_of(out) == Doubles{8, 9, 6, 7});
}

TEST_CASE("selections and transposes compose") {
  const Matrices set = counting(f32, 12).matrices({.rows = Ints{1, 2, 3}, .cols = 2});
  const Matrices picked = set.select(std::vector<std::uint16_t>{2, 0, 2}).transposed().select({1, 2});
  CHECK(layout_of(picked) == Ints{2, 1, 0, 1, 2, 2, 3, 6, 1, 2});
  CHECK(layout_of(set.transposed().transposed()) == layout_of(set));
  CHECK(picked.vector(0).length() == 2);
  CHECK(picked.buffer().same_underlying_data(set.buffer()));
  CHECK(set.select(Ints{}).size() == 0);
}

TEST_CASE("a bad shape, selection or member is refused at once") {
  const DataBuffer x = counting(f32, 10);
  const auto refused = [&](ErrorCode code, const Words& words, const SetShape& shape) {
    check_error(code, words, [&] { (void)x.matrices(shape); });
  };
  constexpr ErrorCode out_of_range = ErrorCode::out_of_range;
  refused(invalid, {"rows"}, {.count = 1});
  refused(invalid, {"count"}, {.rows = 1});
  refused(invalid, {"rows", "2", "offsets", "3"}, {.rows = Ints{1, 1}, .offsets = Ints{0, 1, 2}});
  refused(invalid, {"count", "3", "rows", "2"}, {.rows = Ints{1, 1}, .count = 3});
  refused(invalid, {"row_strides", "col_strides"}, {.rows = Ints{1}, .row_strides = 1});
  refused(invalid, {"member 1", "-2 x 1"}, {.rows = Ints{1, -2}});
  refused(out_of_range, {"-1"}, {.rows = 1, .count = -1});
  refused(out_of_range, {"1073741825"}, {.rows = 0, .count = (1 << 30) + 1});
  refused(out_of_range, {"member 2", "element 10", "length 10"}, {.rows = Ints{4, 4, 3}});
  refused(out_of_range, {"member 1", "element -1"}, {.rows = 1, .offsets = Ints{0, -1}});
  refused(out_of_range, {"member 0", "element -2"},
          {.rows = 3, .offsets = Ints{0}, .row_strides = -1, .col_strides = 1});
  refused(out_of_range, {"member 0"}, {.rows = 2, .offsets = Ints{most}});
  refused(out_of_range, {"member 0"}, {.rows = Ints{most}, .cols = most, .row_strides = least, .col_strides = least});
  refused(out_of_range, {"member 0"}, {.rows = Ints{1LL << 32}, .cols = 1LL << 32});

  const Matrices set = x.matrices({.rows = 1, .cols = 2, .count = 5});
  check_error(out_of_range, {"entry 1", "5"}, [&] { (void)set.select({0, 5}); });
  check_error(out_of_range, {"entry 0", "-1"}, [&] { (void)set.select(std::vector<std::int8_t>{-1}); });
  check_error(out_of_range, {"4294967296"}, [&] { (void)set.select({std::int64_t{1} << 32}); });
  check_error(out_of_range, {"2 members"}, [&] { (void)set.select({4, 4}).select({2}); });
  check_error(invalid, {"bool"}, [&] { (void)set.select(std::array{true}); });
  check_error(out_of_range, {"no member 5"}, [&] { (void)set[5]; });
  check_error(invalid, {"1 x 2"}, [&] { (void)set.vector(0); });
  check_error(invalid, {"1 x 2"}, [&] { (void)set.element(0); });
  check_error(invalid, {"Matrices"}, [&] { (void)Matrices().transposed(); });
  check_error(invalid, {"DataBuffer"}, [&] { (void)DataBuffer().matrices({.rows = Ints{}}); });
}

TEST_CASE("Backend::matrices makes a buffer of zeros that is just long enough") {
  CHECK(values_of(backend().matrices(f64, {.rows = Ints{1, 2}, .cols = 2}).buffer()) == Doubles(6));
  CHECK(backend().matrices(f32, {.rows = 2, .offsets = Ints{7, 0}}).buffer().length() == 9);
  CHECK(backend().matrices(f32, {.rows = Ints{0, 0}}).buffer().length() == 0);
}

TEST_CASE("an array of rank 3 is a set, in any layout") {
  const DataBuffer x = counting(f64, 16);
  const auto members = [&](const Ints& strides, std::int64_t offset) {
    const sheaf::Array array(x, backend().shapes().get({.type = f64, .extents = {2, 2, 2}, .strides = strides}),
                             offset);
    const Matrices packed = backend().matrices(f64, {.rows = 2, .cols = 2, .count = 2});
    run(each::Copy{array.matrices(), packed});
    return values_of(packed.buffer());
  };
  CHECK(members({4, 2, 1}, 1) == Doubles{2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(members({-5, 1, 2}, 5) == Doubles{6, 8, 7, 9, 1, 3, 2, 4});
  CHECK(members({1, 2, 4}, 0) == Doubles{1, 5, 3, 7, 2, 6, 4, 8});
  CHECK(members({0, -1, 0}, 1) == Doubles{2, 2, 1, 1, 2, 2, 1, 1});
  check_error(invalid, {"rank"}, [&] { (void)sheaf::Array(x, backend().shapes().vector(f64, 16)).matrices(); });
}

TEST_CASE("sets that do not go together are refused by add, which leaves the batch as it was") {
  const DataBuffer x = counting(f64, 6);
  const Matrices pairs = x.matrices({.rows = 2, .count = 3});
  Batch batch = batch_of(each::Scale{pairs, 2}, Scale{x.element(0), 5});
  check_error(invalid, {"add call 2", "axpy", "x has 3", "y has 6"}, [&] {
    batch.add(each::Axpy{pairs, elements_of(x)});
  });
  check_error(invalid, {"add call 2", "member 0", "alpha", "2 x 1"}, [&] { batch.add(each::Scale{pairs, pairs}); });
  check_error(invalid, {"Matrices"}, [&] { batch.add(each::Scale{pairs, Matrices()}); });
  CHECK(batch.size() == 4);
  backend().executor().run(batch);
  CHECK(values_of(x) == Doubles{10, 4, 6, 8, 10, 12});
}

TEST_CASE("a refusal names the item, the add call, the member and the field, and nothing is written") {
  const DataBuffer marks = backend().zeros(f64, 3);
  Ints rows(600, 2);  // more than are compared at once
  const Matrices x = backend().matrices(f64, {.rows = rows});
  rows[300] = rows[599] = 1;
  const Matrices y = backend().matrices(f64, {.rows = rows});
  const auto refused = [&](ErrorCode code, const Words& words, const auto& op) {
    check_error(code, words, [&] { run(each::Fill{elements_of(marks), 1}, Fill{marks.element(0), 2}, op); });
  };
  refused(invalid, {"item 304", "member 300 of add call 2", "x is 2 x 1", "y is 1 x 1"}, each::Axpy{x, y});
  refused(invalid, {"item 6", "member 2 of add call 2", "output c", "overlaps a"},
          each::Gemm{x.select({0, 1, 2}), marks.element(0), x.select({1, 0, 2})});
  refused(
      invalid, {"item 304", "member 300 of add call 2", "pivots"},
      each::Lu{backend().matrices(f64, {.rows = 2, .cols = rows}), backend().matrices(i32, {.rows = 2, .count = 600})});
  refused(ErrorCode::out_of_range, {"item 4", "member 0 of add call 2", "alpha"}, each::Scale{x, marks.element(3)});
  refused(invalid, {"member 0 of add call 2", "f32", "f64"}, each::Axpy{backend().zeros(f32, 2).vector(2), x});
  const Ints ones(3, 1);
  refused(ErrorCode::out_of_range, {"item 5", "member 1 of add call 2", "b"},
          Gemms{x.buffer(), x.buffer(), y.buffer(), ones, ones, ones, ones, Ints{0, -1, 0}, ones});
  y.buffer().set_constant();
  refused(invalid, {"add call 2", "output x", "read-only"}, each::Fill{y, 1});
  CHECK(values_of(marks) == Doubles(3));
}

TEST_CASE("failures are numbered around groups that are empty, single, whole or expanded") {
  const Matrices a = elements_of(backend().upload(Doubles{1, -1, -1, -1, 1, -1, -1, -1}));
  const Matrices overlapping = backend().upload(Doubles{1, -1}).matrices({.rows = 1, .offsets = Ints{0, 0, 1}});
  const Matrices none = a.select(Ints{});
  const Batch batch =
      batch_of(each::Cholesky{none}, each::Cholesky{a.select({1, 0})}, each::Cholesky{none}, each::Cholesky{none},
               Cholesky{a[2]}, each::Cholesky{overlapping}, each::Cholesky{a.select({3})},
               each::Cholesky{a.select({6, 4, 5})}, Cholesky{a[7]}, each::Cholesky{none});
  CHECK(batch.size() == 11);
  const Event event = backend().executor().submit(batch);
  CHECK(places_of(event.report()) == Ints{0, 1, 0, 2, 4, -1, 5, 5, 2, 6, 6, 0, 7, 7, 0, 9, 7, 2, 10, 8, -1});
  check_error(ErrorCode::item_failed, {"item 2 (cholesky)", "item 5 (cholesky, member 2 of add call 5)"},
              [&] { event.wait(); });
}

TEST_CASE("a host op takes sets, and knows its items by the program's count") {
  if (!runs_host_ops()) return;
  const HostOp op = add_index_op();
  const DataBuffer x = backend().upload(Doubles{10, -1, 30});
  const DataBuffer y = backend().zeros(f64, 4);
  Batch batch = batch_of(each::Fill{elements_of(y), 7});
  batch.add(op, each::HostArguments{.operands = {elements_of(x), elements_of(y).select({2, 1, 0})},
                                    .reals = {elements_of(counting(f64, 3))}});
  batch.add(op, {.operands = {x.element(0), y.element(3)}, .reals = {10}});
  const std::vector<ItemFailure> failures = backend().executor().submit(batch).report();
  CHECK(places_of(failures) == Ints{5, 1, 1});
  CHECK(failures.at(0).op == "test.add_index");
  CHECK(values_of(y) == Doubles{96, 7, 14, 107});

  batch.add(op, each::HostArguments{.operands = {x.element(0), elements_of(counting(f32, 2))}, .reals = {1}});
  check_error(invalid, {"item 8", "member 0 of add call 3", "y"}, [&] { backend().executor().run(batch); });
}

TEST_CASE("Dot takes matrices, alone and in sets") {
  const DataBuffer x = counting(f64, 6);
  const DataBuffer results = backend().upload(Doubles(5, 9));
  const Matrices mixed = x.matrices({.rows = Ints{2, 0, 2}, .cols = Ints{1, 3, 2}});
  run(Dot{x.matrix(2, 3), x.matrix(2, 3), results.element(0)},
      Dot{x.matrix(2, 3), x.matrix(3, 2).transposed(), results.element(1)},
      each::Dot{mixed, mixed, elements_of(results.view({2}))});
  CHECK(values_of(results) == Doubles{91, 86, 5, 0, 86});
  check_error(invalid, {"2 x 3", "3 x 2"}, [&] { run(Dot{x.matrix(2, 3), x.matrix(3, 2), results.element(0)}); });
}

TEST_CASE("a plugin of ABI 1.0 gets sets as items, and no dot of matrices" * doctest::test_suite("frozen")) {
  const Backend& old = backend();
  const Matrices x = old.upload(Doubles{1, 2, 3, 4, 5, 6, 7}).matrices({.rows = Ints{2, 2, 1}, .cols = Ints{1, 2, 1}});
  const Matrices results = old.matrices(f64, {.rows = 1, .count = 3});
  old.executor().run(batch_of(each::Dot{x.select({0, 2}), x.select({0, 2}), results.select({0, 2})}));
  check_error(ErrorCode::unsupported, {"member 1 of add call 0", "dot", "newer plugin"}, [&] {
    old.executor().run(batch_of(each::Dot{x, x, results}));
  });
  CHECK(values_of(results.buffer()) == Doubles{5, 0, 49});
}

TEST_CASE("a plan is not changed by what happens to its batch") {
  const DataBuffer x = counting(f64, 3);
  const DataBuffer y = counting(f64, 3);
  Batch batch = batch_of(each::Scale{elements_of(x).select({2, 0, 2}), 2}, Scale{x.element(1), 3});
  const Plan first = backend().executor().prepare(batch);
  for (int i = 0; i < 1000; ++i) batch.add(each::Scale{elements_of(x), -1});
  const Plan second = backend().executor().prepare(batch);
  const Batch copy = batch;
  batch.clear();
  batch.add(each::Fill{elements_of(y), 1});
  backend().executor().run(batch);

  CHECK(first.stats().items == 4);
  CHECK(second.stats().items == 3004);
  first.rebind({{x, y}}).run();
  CHECK(values_of(y) == Doubles{2, 3, 4});
  second.rebind({{x, y}}).run();
  CHECK(values_of(y) == Doubles{4, 9, 16});
  backend().executor().run(copy);
  CHECK(values_of(x) == Doubles{2, 6, 12});
}

}  // namespace
}  // namespace sheaf::test
