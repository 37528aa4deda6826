// What a plan says of itself, and what that shows about the planning of sets.
#include <fmt/format.h>

#include "set_tools.hpp"

namespace sheaf::test {
namespace {

void check_mentions(const std::string& text, const std::string& part) {
  INFO(text);
  CHECK_MESSAGE(text.find(part) != std::string::npos, "it lacks ", part);
}

/// Items, levels, chains and span.
Ints shape_of(const Plan& plan) {
  const PlanStats stats = plan.stats();
  const std::array counts{stats.items, stats.levels, stats.chains, stats.span};
  return {counts.begin(), counts.end()};
}

bool takes_groups() {
  if (backend().name() == "deferred") MESSAGE("skipped: the backend takes no groups");
  return backend().name() != "deferred";
}

TEST_CASE("stats count the flops and bytes of items and of members alike") {
  const Matrices a = backend().matrices(f64, {.rows = Ints{2, 1}, .cols = 3});
  const Matrices c = backend().matrices(f64, {.rows = Ints{2, 1}, .cols = Ints{2, 1}});
  const DataBuffer x = counting(f32, 10);
  const Plan plan = plan_of(each::Gemm{a, a.transposed(), c}, Axpy{x.vector(5), x.vector(5, 5)});
  CHECK(plan.stats().flops == 24 + 6 + 10);
  CHECK(plan.stats().bytes_moved == 8 * (16 + 7) + 4 * 15);
  CHECK(plan.stats().scratch_bytes == 0);
  check_mentions(plan.explain(), "gemm: 2 items, 30 flop, 184 B moved");
  CHECK(shape_of(plan_of()) == Ints{0, 0, 0, 0});
  check_mentions(plan_of().explain(), "0 items");
  check_error(invalid, {"Plan"}, [] { (void)Plan().stats(); });
}

TEST_CASE("sums into selected members are chains, and take less memory than items") {
  if (!takes_groups()) return;
  constexpr std::int64_t count = 6000;
  const Matrices a = backend().matrices(f64, {.rows = 2, .cols = 2, .count = 100});
  const Matrices c = backend().matrices(f64, {.rows = 2, .cols = 2, .count = 100});
  Ints picks;
  Ints offsets;
  Batch loop;
  for (std::int64_t i = 0; i < count; ++i) {
    picks.push_back(i * 7 % 60);
    offsets.push_back(4 * picks.back());
    loop.add(Gemm{a[picks[i]], a[picks[i]], c[picks[i]], 1, 1});
  }
  const std::uint64_t loop_bytes = backend().executor().prepare(loop).stats().plan_bytes;
  const Ints twos(count, 2);
  for (const Plan& plan :
       {plan_of(each::Gemm{a.select(picks), a.select(picks), c.select(picks), 1, 1}),
        plan_of(Gemms{a.buffer(), a.buffer(), c.buffer(), twos, twos, twos, offsets, offsets, offsets, 1, 1})}) {
    CHECK(shape_of(plan) == Ints{count, 1, 60, 100});
    CHECK(plan.stats().plan_bytes + 128 * count < loop_bytes);
  }
}

TEST_CASE("ops on small selections from different parts of one set share a level") {
  const Backend on = threaded_backend();
  if (!runs_in_parallel(on)) return;
  const Matrices set = on.matrices(f64, {.rows = 2, .cols = 2, .count = 400});
  Batch batch;
  for (std::int64_t i = 0; i < 400; i += 4) batch.add(each::Fill{set.select(Ints{i + 3, i, i + 2, i + 1}), 1.5});
  const Plan plan = on.executor().prepare(batch);
  CHECK(plan.stats().levels == 1);
  plan.run();
  CHECK(values_of(set.buffer()) == Doubles(1600, 1.5));
}

TEST_CASE("a factor and a solve on one set share a level, and each system is a chain") {
  if (!takes_groups()) return;
  const Ints sides{3, 1, 4, 1, 5};
  for (const Backend& on : {threaded_backend(), load_backend({}, {.threads = 1})}) {
    const Matrices a = on.matrices(f64, {.rows = sides, .cols = sides});
    const Matrices b = on.matrices(f64, {.rows = sides});
    const Matrices pivots = on.matrices(i32, {.rows = sides});
    CHECK(shape_of(on.executor().prepare(batch_of(each::Cholesky{a}, each::CholeskySolve{a, b}))) == Ints{10, 1, 5, 2});
    CHECK(shape_of(on.executor().prepare(batch_of(each::Lu{a, pivots}, each::LuSolve{a, pivots, b}))) ==
          Ints{10, 1, 5, 2});
    const Matrices swapped = a.select({0, 3, 2, 1, 4});
    CHECK(on.executor().prepare(batch_of(each::Cholesky{a}, each::CholeskySolve{swapped, b})).stats().levels == 2);
  }
}

TEST_CASE("explain names the block that all users of a least-squares step share, and the first pair that it orders") {
  const Backend on = threaded_backend();
  if (!runs_in_parallel(on)) return;
  constexpr std::int64_t users = 50;
  const Matrices features = on.matrices(f64, {.rows = 5, .cols = 3, .count = users});
  const Matrices solutions = on.matrices(f64, {.rows = 3, .count = users});
  const Matrices grams = on.matrices(f64, {.rows = 3, .cols = 3, .count = users});
  const auto plan_with = [&](std::int64_t blocks) {
    Batch batch;
    for (std::int64_t user = 0; user < users; ++user) {
      batch.add(Gemm{features[user].transposed(), features[user], grams[user % blocks]});
      batch.add(Cholesky{grams[user % blocks]});
      batch.add(CholeskySolve{grams[user % blocks], solutions[user]});
    }
    return on.executor().prepare(batch);
  };
  CHECK(plan_with(users).stats().span == 3);
  CHECK(plan_with(1).stats().span == 3 * users);
  const std::string text = plan_with(1).explain();
  check_mentions(text, fmt::format("tracking id {},", grams.buffer().tracking_id()));
  check_mentions(text, "149 steps");
  check_mentions(text, "item 1 (cholesky) waits for item 0 (gemm)");
}

}  // namespace
}  // namespace sheaf::test
