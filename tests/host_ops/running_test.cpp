// What a host function is given, when it runs, and how it fails.
#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <random>
#include <stdexcept>

#include "allocation_count.hpp"
#include "hosts.hpp"

namespace sheaf::test {
namespace {

static_assert(std::forward_iterator<HostView<const float>::Iterator>);

// A check's answer would go unheard.
static_assert(std::is_convertible_v<void (*)(const HostOutline&), decltype(HostOpSpec::check)>);
static_assert(!std::is_convertible_v<bool (*)(const HostOutline&), decltype(HostOpSpec::check)>);

TEST_CASE("an item's arguments can be kept, and added later") {
  const HostOp affine = affine_op();
  const Backend cpu = cpu_host();
  const DataBuffer x = cpu.upload(Floats{1, 2, 3});
  const DataBuffer y = cpu.zeros(DataType::f32, 3);
  std::vector<HostArguments> kept(3);
  for (int i = 0; i < 3; ++i)
    kept[i] = {.operands = {x.element(i), y.element(i)}, .integers = {i}, .reals = {i + 10.0}};

  Batch batch;
  for (const HostArguments& arguments : kept) batch.add(affine, arguments);
  cpu.executor().run(batch);
  CHECK(y.to_vector<float>() == Floats{10, 23, 38});
}

TEST_CASE("a list of arguments may be long, or be made at run time") {
  const auto held = [](const ArgumentList<std::int64_t>& list) { return std::vector(list.begin(), list.end()); };
  using Longs = std::vector<std::int64_t>;
  CHECK(held({}).empty());
  CHECK(held({1, 2, 3, 4, 5, 6, 7, 8}) == Longs{1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(held({1, 2, 3, 4, 5, 6, 7, 8, 9}) == Longs{1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(held(Longs(2, 7)) == Longs{7, 7});
}

/// How an item fails whose function is `body`, and whose operands are an input x, an output y and an absent z.
ItemFailure failure_of(const std::function<void(const HostItem&)>& body) {
  const Backend host = cpu_host();
  const HostOp op = register_op({"test.failing", {reads("x"), writes("y"), reads("z").or_absent()}}, body);
  const DataBuffer data = host.zeros(DataType::f32, 12);
  const auto failures = host.executor().submit(batch_with(op, {{data.matrix(2, 3), data.vector(6, 6)}})).report();
  REQUIRE(failures.size() == 1);
  CHECK(failures[0].op == "test.failing");
  return failures[0];
}

void check_failure(ErrorCode code, const std::string& message, const std::function<void(const HostItem&)>& body) {
  const ItemFailure failure = failure_of(body);
  CHECK(failure.code == code);
  CHECK(failure.message == message);
}

struct Oddity {};

TEST_CASE("an item is ordered with built-in ops, by handle and by name, and reads a real that one has computed") {
  const HostOp affine = affine_op();
  for (const Backend& host : hosts()) {
    const DataBuffer x = host.upload(Floats{1, 2, 3});
    const DataBuffer y = host.zeros(DataType::f32, 3);
    const DataBuffer factor = host.zeros(DataType::f64, 1);
    Batch batch;
    batch.add(Scale{x.vector(3), 2});
    batch.add(Fill{factor.element(0), 10});
    batch.add(affine, {.operands = {x.vector(3), y.vector(3)}, .integers = {1}, .reals = {factor.element(0)}});
    batch.add(Fill{factor.element(0), -1});
    batch.add(Aggregate{.name = "test.affine",
                        .arguments = {y, x.vector(3, 2, -1)},
                        .index_arguments = {100},
                        .real_arguments = {factor.element(0)}});
    batch.add(Axpy{x.vector(3), y.vector(3)});
    const Plan plan = host.executor().prepare(batch);
    plan.submit();
    CHECK(x.to_vector<float>() == Floats{39, 59, 79});
    CHECK(y.to_vector<float>() == Floats{60, 100, 140});
    plan.run();
    CHECK(y.to_vector<float>() == Floats{-700, 100, 900});
  }
}

TEST_CASE("random items with two outputs, mixed with axpys, give the result of running them in order") {
  const auto mix = [](double a, double& b, double& c) {
    b = std::fmod(3 * b + a + 1, 1009);
    c = std::fmod(5 * c + b, 1013);
  };
  const HostOp op = register_op({"test.mix", {reads("a"), writes("b"), writes("c")}}, [&](const HostItem& item) {
    mix(item.input<double>(0)[0], item.output<double>(1)[0], item.output<double>(2)[0]);
  });
  for (const Backend& host : hosts()) {
    for (const int cells : {3, 40, 1000}) {
      std::mt19937 random(cells);
      Doubles expected(cells);
      const DataBuffer data = host.upload(expected);
      std::vector<int> at(cells);
      std::iota(at.begin(), at.end(), 0);
      Batch batch;
      for (int i = 0; i < 1500; ++i) {
        for (int j = 0; j < 3; ++j) std::swap(at[j], at[random() % cells]);
        if (i % 3 == 0) {
          batch.add(Axpy{data.element(at[0]), data.element(at[1])});
          expected[at[1]] += expected[at[0]];
        } else {
          batch.add(op, {{data.element(at[0]), data.element(at[1]), data.element(at[2])}});
          mix(expected[at[0]], expected[at[1]], expected[at[2]]);
        }
      }
      host.executor().run(batch);
      CHECK(data.to_vector<double>() == expected);
    }
  }
}

TEST_CASE("two independent items run at the same time" * doctest::test_suite("workers")) {
  if (!has_workers()) return;
  Meeting meeting;
  const HostOp op = register_op({"test.meet", {writes<bool>("met")}},
                                [&](const HostItem& item) { item.output<bool>(0)[0] = meeting.attend(); });
  const Backend host = cpu_host();
  const DataBuffer met = host.zeros(DataType::boolean, 2);
  Batch batch;
  for (const int i : {0, 1}) batch.add(op, {{met.element(i)}});
  host.executor().run(batch);
  CHECK(met.to_vector<int>() == std::vector{1, 1});
}

TEST_CASE("views follow strides, and an item tells its place, types and absent operands") {
  int calls = 0;
  const HostOpSpec spec{"test.look", {reads("m"), reads("gap").or_absent(), reads("none"), writes("out")}};
  const HostOp op = register_op(spec, [&](const HostItem& item) {
    ++calls;
    CHECK(item.index() == 1);
    CHECK(item.type("m") == DataType::i16);
    CHECK(item.has("none"));
    CHECK_FALSE(item.has("gap"));
    const auto m = item.input<std::int16_t>("m");
    CHECK(std::vector<int>(m.begin(), m.end()) == std::vector{5, 3, 1, 6, 4, 2});
    CHECK((m.rows() == 2 && m.cols() == 3 && item.rows(0) == 2 && item.cols(0) == 3 && item.size(0) == 6));
    CHECK((m(1, 0) == 6 && m[4] == 4 && m.data()[m.row_stride() + 2 * m.col_stride()] == 2));
    CHECK_FALSE(m.packed());
    const auto none = item.input<std::int16_t>("none");
    CHECK((none.empty() && none.begin() == none.end()));
    CHECK(item.output<double>("out").packed());
    std::ranges::copy(m, item.output<double>("out").begin());
  });
  const Backend host = deferred_host();
  const DataBuffer m = host.upload<std::int16_t>({1, 2, 3, 4, 5, 6});
  const DataBuffer out = host.zeros(DataType::f64, 7);
  Batch batch = batch_of(Fill{out.vector(7), 9});
  batch.add(op, {.operands = {m.matrix(2, 3, 4, 1, -2), {}, m.matrix(4, 0), out.matrix(3, 2)}});
  host.executor().run(batch);
  CHECK(calls == 1);
  CHECK(out.to_vector<double>() == Doubles{5, 3, 1, 6, 4, 2, 9});
}

TEST_CASE("a function that misuses its item fails it") {
  using enum ErrorCode;
  using Item = const HostItem&;
  check_failure(out_of_range, "x is 2 x 3, and has no element (0, 3)", [](Item it) { it.input<float>(0)(0, 3); });
  check_failure(out_of_range, "x is 2 x 3, and has no element (-1, 0)", [](Item it) { it.input<float>(0)(-1, 0); });
  check_failure(out_of_range, "y has 6 elements, and no element 6", [](Item it) { it.output<float>(1)[6] = 1; });
  check_failure(invalid_argument, "x is f32, but the function asked for a view of f64",
                [](Item it) { (void)it.input<double>("x"); });
  check_failure(invalid_argument, "x is not an output; register it with writes() to write to it",
                [](Item it) { (void)it.output<float>("x"); });
  check_failure(invalid_argument, "z is absent; ask has() first", [](Item it) { (void)it.input<float>("z"); });
  check_failure(invalid_argument, "the op has no operand 'w'; its operands are x, y, z",
                [](Item it) { (void)it.has("w"); });
  check_failure(invalid_argument, "the op has no operand -1; its operands are x, y, z",
                [](Item it) { (void)it.rows(-1); });
  check_failure(invalid_argument, "the op has no real 0; it has no reals at all", [](Item it) { (void)it.real(0); });
}

TEST_CASE("an exception of any type is the item's failure") {
  using enum ErrorCode;
  const auto throwing = [](const auto& thrown) {
    // NOLINTNEXTLINE(misc-throw-by-value-catch-by-reference, bugprone-exception-copy-constructor-throws)
    return [copy = thrown](const HostItem&) { throw copy; };
  };
  check_failure(io_failed, "mine", throwing(Error(io_failed, "mine")));
  check_failure(internal, "no code", throwing(Error(ErrorCode{}, "no code")));
  check_failure(item_failed, "plain", throwing(std::runtime_error("plain")));
  check_failure(out_of_range, "far", throwing(std::out_of_range("far")));
  check_failure(out_of_memory, "out of memory", throwing(std::bad_alloc()));
  check_failure(item_failed, "text", throwing("text"));
  check_failure(item_failed, "string", throwing(std::string("string")));
  check_failure(item_failed, "an exception of type int", throwing(42));
  check_failure(item_failed, "an exception of type std::logic_error", throwing(std::logic_error("")));
  CHECK(failure_of(throwing(Oddity{})).message.ends_with("::Oddity"));

  std::string long_text;
  for (int i = 0; i < 1000; ++i) long_text += "é";
  check_failure(item_failed, long_text.substr(0, 1022), throwing(std::runtime_error(long_text)));
}

TEST_CASE("the other items still run, and each failure has its own op's name") {
  const auto odd_fails = [](const HostItem& item) {
    if (item.index() % 2 == 1) throw std::runtime_error("odd");
    item.output<float>(0)[0] = 1;
  };
  const HostOp first = register_op({"test.first", {writes("x")}}, odd_fails);
  const HostOp second = register_op({"test.second", {writes("x")}}, odd_fails);
  for (const Backend& host : hosts()) {
    const DataBuffer x = host.zeros(DataType::f32, 5);
    Batch batch;
    for (int i = 0; i < 5; ++i) batch.add(i < 2 ? first : second, {{x.element(i)}});
    CHECK_THROWS_WITH_AS(host.executor().run(batch),
                         "2 items failed; item 1 (test.first): odd; item 3 (test.second): odd", ItemError);
    CHECK(x.to_vector<float>() == Floats{1, 0, 1, 0, 1});
  }
}

TEST_CASE("items take no heap object each, and a replay allocates nothing") {
  const HostOp affine = affine_op();
  const Backend host = load_backend("cpu", {.threads = 1});
  constexpr int count = 10'000;
  const DataBuffer x = host.upload(Floats{3});
  const DataBuffer y = host.zeros(DataType::f32, count);
  const std::int64_t at_first = allocation_count();
  Batch batch;
  for (int i = 0; i < count; ++i) batch.add(affine, {{x.element(0), y.element(i)}, {i}, {0.5 * i}});
  const Plan plan = host.executor().prepare(batch);
  const std::int64_t prepared = allocation_count();
  plan.run();
  plan.submit().wait();
  const std::int64_t replayed = allocation_count();
  CHECK(prepared > at_first);
  CHECK(prepared - at_first < count / 40);
  CHECK(replayed == prepared);
  CHECK(y.get<float>(count - 2) == 2.5F * (count - 2));
}

}  // namespace
}  // namespace sheaf::test
