// What factorisations, solves and scalar ops ask of the card.
#include <algorithm>

#include "emulated.hpp"
#include "systems.hpp"

namespace sheaf::test {
namespace {

struct Solving : Emulated {
  /// Of `count` diagonal matrices of that size, each factored and solved.
  [[nodiscard]] emulation::Counters cost_of_cholesky(std::int64_t count, std::int64_t size) const {
    const DataBuffer a = gpu.zeros(DataType::f64, count * size * size);
    const DataBuffer b = gpu.upload(Doubles(count * size, 12));
    Batch diagonals;
    Batch batch;
    for (std::int64_t i = 0; i < count; ++i) {
      diagonals.add(Fill{a.vector(size, i * size * size, size + 1), 4});
      batch.add(Cholesky{a.matrix(size, size, i * size * size)});
      batch.add(CholeskySolve{a.matrix(size, size, i * size * size), b.vector(size, i * size)});
    }
    gpu.executor().run(diagonals);
    const Plan plan = gpu.executor().prepare(batch);
    const emulation::Counters cost = cost_of([&] { plan.run(); });
    CHECK(b.to_vector<double>() == Doubles(count * size, 3));
    return cost;
  }
};

TEST_CASE_FIXTURE(Solving, "small systems share warps, and are factored and solved in one launch") {
  const emulation::Counters cost = cost_of_cholesky(128, 4);
  CHECK(cost.launches == 1);
  CHECK(cost.blocks == 4);
  CHECK(cost.copies == 0);
  CHECK(cost_of_cholesky(8, 36).blocks == 2);
  CHECK(cost_of_cholesky(8, 37).blocks == 8);
}

TEST_CASE_FIXTURE(Solving, "one large system spreads over the card, and many keep a block each") {
  reopen({.multiprocessors = 132});
  const emulation::Counters one = cost_of_cholesky(1, 300);
  CHECK(one.blocks > 3 * one.launches);

  reopen({.multiprocessors = 1});
  const emulation::Counters many = cost_of_cholesky(6, 100);
  CHECK(many.launches == 1);
  CHECK(many.blocks == 6);
}

TEST_CASE_FIXTURE(Emulated, "a system's bits do not depend on the card, or on the order of its threads") {
  Systems systems(DataType::f32);
  for (const std::int64_t size : {7, 60, 140}) {
    const Systems::Place definite = systems.dominant(size, size);
    systems.cholesky(definite, Triangle::lower);
    systems.cholesky_solve(definite, 40, Triangle::lower);
    const Systems::Place general = systems.drawn(size, size);
    systems.lu_solve(general, systems.lu(general), 1, false);
  }
  systems.lu(systems.drawn(1'500, 9));
  const Systems::Outcome first = systems.run_on(gpu);
  reopen({.multiprocessors = 132, .seed = 7});
  const Systems::Outcome second = systems.run_on(gpu);
  CHECK(first.failures.empty());
  CHECK(first.pivots == second.pivots);
  CHECK(std::ranges::equal(first.values, second.values));
}

TEST_CASE_FIXTURE(Emulated, "a large solve that failed in one run succeeds in the next") {
  constexpr std::int64_t size = 120;
  const DataBuffer a = gpu.zeros(DataType::f32, size * size);
  const DataBuffer b = gpu.upload(Floats(size, 6));
  const Plan plan = gpu.executor().prepare(batch_of(TriangularSolve{a.matrix(size, size), b.vector(size)}));
  CHECK(plan.submit().report().size() == 1);
  gpu.executor().run(batch_of(Fill{a.vector(size, 0, size + 1), 2}));
  plan.run();
  CHECK(b.to_vector<float>() == Floats(size, 3));
}

TEST_CASE_FIXTURE(Emulated, "scalar ops after a sum of many parts take no launch of their own") {
  constexpr std::int64_t length = 90'000;
  const DataBuffer x = gpu.upload(Floats(length, 1));
  const DataBuffer s = gpu.zeros(DataType::f32, 2);
  const Plan plan =
      gpu.executor().prepare(batch_of(Norm2{x.vector(length), s.element(0)}, Divide{600, s.element(0), s.element(0)},
                                      Negate{s.element(0), s.element(1)}));
  const emulation::Counters cost = cost_of([&] { plan.run(); });
  CHECK(cost.launches == 1);
  CHECK(cost.blocks > 1);
  CHECK(s.to_vector<float>() == Floats{2, -2});
}

}  // namespace
}  // namespace sheaf::test
