// Working memory that plans own. `sheaf check` adds random lives of pieces, in its case plans/scratch.
#include <numeric>

#include "set_tools.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("scratch serves as matrices, vectors, coefficients and sets, of several types, in each run") {
  const DataBuffer x = counting(f64, 4);
  Batch batch;
  const Scratch work = batch.scratch(f64, 5);
  const Matrices narrow = batch.scratch(f32, {.rows = Ints{1, 0, 3}});
  CHECK(work.length() == 5);
  CHECK_FALSE(narrow.buffer());
  batch.add(Copy{x.matrix(2, 2), work.matrix(2, 2, 0, 1, 2)});
  batch.add(Dot{work.vector(2), work.vector(2, 2), work.element(4)});
  batch.add(each::Copy{x.matrices({.rows = Ints{1, 0, 3}}), narrow});
  batch.add(each::Scale{narrow, work.element(4)});
  batch.add(each::Copy{narrow, x.matrices({.rows = Ints{1, 0, 3}})});
  const Plan plan = backend().executor().prepare(batch);
  batch.clear();
  plan.run();
  CHECK(values_of(x) == Doubles{14, 28, 42, 56});
  x.set_data(Doubles{1, 1, 1, 2});
  plan.run();
  CHECK(values_of(x) == Doubles{3, 3, 3, 6});
}

TEST_CASE("each step of an iteration takes over the scratch of the one before") {
  constexpr std::int64_t width = 100;
  const DataBuffer x = counting(f64, width);
  const DataBuffer sums = backend().zeros(f64, 2 * width);
  Batch batch;
  for (int step = 0; step < 50; ++step) {  // two chains read each piece
    const Vector piece = batch.scratch(f64, width).vector(width);
    batch.add(Copy{x.vector(width), piece});
    batch.add(Axpy{piece, sums.vector(width)});
    batch.add(Axpy{piece, sums.vector(width, width), -1});
    batch.add(Hadamard{sums.vector(width), sums.vector(width, width), x.vector(width)});
    batch.add(Fill{x.vector(width), step});
  }
  const Plan plan = backend().executor().prepare(batch);
  plan.run();
  CHECK(sums.get<double>(0) == 1 + 48 * 49 / 2);
  CHECK(sums.get<double>(2 * width - 1) == -width - 48 * 49 / 2);
  CHECK(plan.stats().scratch_bytes >= sizeof(double) * width);
  CHECK(plan.stats().scratch_bytes <= 3 * sizeof(double) * width);
}

TEST_CASE("100,000 independent users of scratch need little memory, and keep a short span") {
  const Backend on = threaded_backend();
  if (!on.host_addressable()) MESSAGE("skipped: a device runs about as many chains at once");
  if (!on.host_addressable() || !runs_in_parallel(on)) return;
  constexpr std::int64_t users = 100'000;
  constexpr std::int64_t length = 512;
  Doubles numbers(users);
  std::iota(numbers.begin(), numbers.end(), 0);
  const DataBuffer x = on.upload(numbers);
  Batch batch;
  for (std::int64_t user = 0; user < users; ++user) {
    const Vector ends = batch.scratch(f64, length).vector(2, 0, length - 1);
    batch.add(Fill{ends, x.element(user)});
    batch.add(Dot{ends, ends, x.element(user)});
  }
  const Plan plan = on.executor().prepare(batch);
  const PlanStats stats = plan.stats();
  CHECK(stats.scratch_bytes < users * length * sizeof(double) / 4);  // with few cores, it is a hundredth
  CHECK(stats.span < users / 100);
  plan.run();
  for (double& number : numbers) number = 2 * number * number;
  CHECK(values_of(x) == numbers);
}

TEST_CASE("items that use scratch keep their numbers, whatever the schedule's order") {
  const Backend on = threaded_backend();
  const DataBuffer x = on.upload(Doubles{-1, 4, -1});
  const DataBuffer y = on.upload(Doubles{1, -1});
  Batch batch;
  const Matrices pieces = batch.scratch(f64, {.rows = 1, .count = 3});
  batch.add(each::Copy{elements_of(x), pieces});
  batch.add(each::Cholesky{pieces});
  batch.add(each::Cholesky{elements_of(y)});
  batch.add(Copy{pieces[1], x.element(1)});
  if (on.runs_host_ops()) batch.add(add_index_op(), {.operands = {pieces[1], x.element(0)}, .reals = {10}});
  const Plan plan = on.executor().prepare(batch);
  CHECK(places_of(plan.submit().report()) == Ints{3, 1, 0, 5, 1, 2, 7, 2, 1});
  CHECK(values_of(x) == Doubles{on.runs_host_ops() ? 29.0 : -1.0, 2, -1});
  x.set_constant();
  check_error(invalid, {"item 8 (copy)", "read-only"}, [&] { plan.run(); });
}

TEST_CASE("scratch serves its own batch and that one's copies, within its length, until the batch is cleared") {
  const DataBuffer x = counting(f64, 2);
  Batch batch;
  const Scratch work = batch.scratch(f64, 2);
  const Matrices set = batch.scratch(f64, {.rows = 1, .count = 2});
  batch.add(Fill{work.vector(2), 5});
  Batch copy = batch;
  const Vector own = copy.scratch(f64, 2).vector(2);
  copy.add(Fill{own, 6});
  copy.add(Hadamard{work.vector(2), own, x.vector(2)});
  backend().executor().run(copy);
  CHECK(values_of(x) == Doubles{30, 30});

  check_error(invalid, {"x", "scratch of another batch"}, [&] { run(Fill{work.vector(2), 1}); });
  check_error(invalid, {"x", "scratch of another batch"}, [&] { run(each::Fill{set, 1}); });
  check_error(invalid, {"alpha", "scratch of another batch"}, [&] {
    run(each::Scale{elements_of(x), work.element(0)});
  });
  check_error(invalid, {"no buffer"}, [&] { run(Fill{Scratch().vector(1), 1}); });
  check_error(invalid, {"-1"}, [&] { (void)batch.scratch(f64, -1); });
  copy.add(Fill{work.vector(3), 1});
  check_error(ErrorCode::out_of_range, {"element 2", "length 2"}, [&] { backend().executor().run(copy); });
  batch.clear();
  batch.add(Fill{work.vector(2), 1});
  check_error(invalid, {"cleared"}, [&] { backend().executor().run(batch); });
}

}  // namespace
}  // namespace sheaf::test
