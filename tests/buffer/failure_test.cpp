// Who is told of a run's failures: its event, its thread, or a reader of what it wrote.
#include <atomic>
#include <functional>
#include <sstream>
#include <thread>

#include "buffers.hpp"
#include "heap_in_use.hpp"

namespace sheaf::test {
namespace {

/// What a call throws.
struct Thrown {
  std::int64_t listed = 0;
  std::int64_t left_out = 0;
  std::string message;

  explicit Thrown(const std::function<void()>& call) {
    try {
      call();
    } catch (const ItemError& error) {
      message = error.what();
      for (const ItemFailure& failure : error.failures()) {
        (failure.op == "unknown" ? left_out : listed) += failure.op == "unknown" ? failure.detail : 1;
      }
    }
  }

  [[nodiscard]] std::int64_t count() const { return listed + left_out; }
};

std::int64_t failures_of(const std::function<void()>& call) { return Thrown(call).count(); }

void on_another_thread(const std::function<void()>& call) { std::thread(call).join(); }

/// A 1 x 1 system that is not positive definite, so that both its factorisation and its solve fail.
struct Indefinite {
  Backend own = load_backend({}, {.separate = true});
  AggregateExecutor executor = own.executor();
  DataBuffer a = own.upload({-1.0});
  DataBuffer b = own.upload({7.0});
  DataBuffer other = own.upload({1.0});
  Plan bad = executor.prepare(batch_of(Cholesky{.a = a.matrix(1, 1)}, CholeskySolve{a.matrix(1, 1), b.vector(1)}));
  Plan good = executor.prepare(batch_of(Scale{other.vector(1), 1}));

  [[nodiscard]] std::int64_t failures_of_wait() const {
    return failures_of([&] { executor.wait(); });
  }
  static std::int64_t failures_of_read(const DataBuffer& buffer) {
    return failures_of([&] { (void)buffer.get<double>(0); });
  }
  /// Submits a run with one failure, which writes only the matrix.
  Event factor(const DataBuffer& matrix) const {  // NOLINT(modernize-use-nodiscard)
    return executor.submit(batch_of(Cholesky{.a = matrix.matrix(1, 1)}));
  }
};

TEST_CASE_FIXTURE(Indefinite, "another thread's run, wait and read leave a failure to its owner") {
  bad.submit();
  on_another_thread([&] {
    CHECK_NOTHROW(good.run());
    CHECK_NOTHROW(good.submit().wait());
    CHECK(failures_of_wait() == 0);
    CHECK(failures_of_read(other) == 0);
  });
  CHECK(failures_of_wait() == 2);
  CHECK(failures_of_wait() == 0);
  CHECK(failures_of_read(b) == 0);
}

TEST_CASE_FIXTURE(Indefinite, "a thread that has ended leaves its failures to their event and buffers") {
  Event event;
  on_another_thread([&] { event = bad.submit(); });
  on_another_thread([&] { CHECK(failures_of_wait() == 0); });
  CHECK(failures_of_read(b) == 2);
  CHECK(event.report().size() == 2);
}

TEST_CASE_FIXTURE(Indefinite, "an event that another thread waits for has been seen") {
  const Event event = bad.submit();
  on_another_thread([&] { CHECK(failures_of([&] { event.wait(); }) == 2); });
  CHECK(failures_of_wait() == 0);
}

TEST_CASE_FIXTURE(Indefinite, "every way to the host throws the failures of a run that wrote the buffer, once") {
  const Backend elsewhere = load_backend({}, {.separate = true});
  const sheaf::Array array(b, own.shapes().vector(DataType::f64, 1));
  const sheaf::Array repeated(b, own.shapes().get({.type = DataType::f64, .extents = {600}, .strides = {0}}));
  const Aggregate dot{.name = "dot", .arguments = {a.vector(1), a.vector(1), b.vector(1)}};
  std::ostringstream saved;
  const std::vector<std::function<void()>> reads{
      [&] { (void)b.to_vector<float>(); },
      [&] { (void)b.get<double>(0); },
      [&] { (void)b.to_bytes(); },
      [&] { (void)b.map<const double>(); },
      [&] { (void)b.map<double>(); },
      [&] { b.flush(); },
      [&] { write_npy(array, saved); },
      [&] { write_npy(repeated, saved); },
      [&] { write_nd4j(array, saved); },
      [&] { write_nd4j_buffer(b, saved); },
      [&] { (void)compress(b, Codec::gzip); },
      [&] { (void)own.constants().move_to_constant_space(b); },
      [&] { (void)dot.final_result(); },
      [&] { elsewhere.allocate(DataType::f32, 1).assign(b); },
      [&] { elsewhere.allocate(DataType::f64, 1).concatenate({b}); },
  };
  for (std::size_t i = 0; i < reads.size(); ++i) {
    CAPTURE(i);
    saved.str("");
    const Event event = bad.submit();
    CHECK(Thrown(reads[i]).listed == 2);
    CHECK(saved.str().empty());
    CHECK_NOTHROW(reads[i]());
    CHECK(failures_of_read(a) == 0);
    CHECK(failures_of_wait() == 0);
    CHECK(event.report().size() == 2);
  }
  CHECK(b.get<double>(0) == 7);
}

TEST_CASE_FIXTURE(Indefinite, "a read throws nothing that was reported, or that wrote elsewhere") {
  CHECK(bad.submit().report().size() == 2);
  CHECK(failures_of([&] { bad.run(); }) == 2);
  CHECK(failures_of_read(b) == 0);

  const DataBuffer three = own.upload({-1.0, 4.0, -1.0});
  factor(three.view({.offset = 2}));
  factor(three);
  executor.submit(batch_of(CholeskySolve{a.matrix(1, 1), b.vector(1)}));
  CHECK(failures_of_read(a) == 0);
  CHECK(failures_of_read(three.view({.offset = 1, .length = 1})) == 0);
  CHECK(failures_of_read(three.view({.offset = 2})) == 1);
  CHECK(failures_of_wait() == 2);
}

TEST_CASE_FIXTURE(Indefinite, "threads that share a buffer meet only in the elements that a run wrote") {
  const DataBuffer shared = own.upload(Doubles(9, -1));
  Batch batch;
  for (const int at : {6, 0, 4, 3}) batch.add(Cholesky{.a = shared.matrix(1, 1, at)});
  executor.submit(batch);
  on_another_thread([&] {
    for (const int at : {1, 2, 5, 7}) {
      CHECK(failures_of([&] { (void)shared.get<double>(at); }) == 0);
      CHECK(failures_of_read(shared.view({.offset = at, .length = 1}).dup()) == 0);
    }
  });
  CHECK(failures_of([&] { (void)shared.get<double>(8); }) == 4);

  for (const int at : {0, 3, 4, 6}) {
    executor.submit(batch);
    on_another_thread([&] { CHECK(failures_of([&] { (void)shared.get<double>(at); }) == 4); });
  }
}

TEST_CASE_FIXTURE(Indefinite, "the gaps between a failed output and its copies belong to no failure") {
  const DataBuffer shared = own.upload(Doubles(20, -1));
  factor(shared);
  for (int at = 2; at < 20; at += 2) shared.copy_at_stride({.offset = at, .length = 1}, shared, {});
  on_another_thread([&] {
    for (int at = 1; at < 20; at += 2) CHECK(failures_of([&] { (void)shared.get<double>(at); }) == 0);
    CHECK(failures_of([&] { (void)shared.get<double>(10); }) == 1);
  });
}

TEST_CASE_FIXTURE(Indefinite, "a copy within the backend passes failures on, and writes keep them") {
  const DataBuffer earlier = b.dup();
  bad.submit();
  const DataBuffer joined = own.zeros(DataType::f32, 3);
  joined.view({.offset = 1}).concatenate({b.dup().cast(DataType::f16), other});
  b.fill(0);
  CHECK(failures_of_read(earlier) == 0);
  CHECK(failures_of_read(other.dup()) == 0);
  CHECK(failures_of_read(joined.view({.length = 1})) == 0);
  CHECK(failures_of_read(joined) == 2);
  CHECK(failures_of_wait() == 0);

  bad.submit();
  other.assign(b);
  CHECK(failures_of_wait() == 2);
  CHECK(failures_of_read(other) == 0);
}

// The emulated GPU leaves these out: they take many runs, and no plugin has a part in the bounds.
TEST_SUITE_BEGIN("bounds");

constexpr int runs = 30'000;

/// How much the heap grows in `runs` calls, once as many have filled what is bounded.
std::int64_t steady_growth(const std::function<void()>& call) {
  for (int run = 0; run < runs; ++run) call();
  const std::int64_t before = heap_in_use();
  for (int run = 0; run < runs; ++run) call();
  return heap_in_use() - before;
}

TEST_CASE_FIXTURE(Indefinite, "reporting each run after the next is submitted keeps no failures") {
  Event previous = bad.submit();
  std::size_t reported = 0;
  CHECK(steady_growth([&] { reported += std::exchange(previous, bad.submit()).report().size(); }) < runs);
  CHECK(reported == 4 * runs);
  CHECK(failures_of_wait() == 2);
}

TEST_CASE_FIXTURE(Indefinite, "failures that nobody looks at take bounded memory, and are all counted") {
  const auto check_all_are_thrown_once = [&](const std::function<void()>& look) {
    const Thrown thrown(look);
    CHECK(thrown.listed > 1000);
    CHECK(thrown.count() == 4 * runs);
    CHECK(thrown.message.starts_with("120000 items failed; item 0 (cholesky)"));
    CHECK(thrown.message.find(std::to_string(thrown.left_out) + " left out") != std::string::npos);
    CHECK(failures_of_read(a) + failures_of_read(b) + failures_of_wait() == 0);
  };
  const auto replay = [&] {
    bad.submit();
    (void)good.submit().report();
  };
  CHECK(steady_growth(replay) < runs);
  check_all_are_thrown_once([&] { executor.wait(); });
  CHECK(steady_growth(replay) < runs);
  check_all_are_thrown_once([&] { (void)b.to_bytes(); });

  CHECK(steady_growth([&] {
          const DataBuffer fresh = own.upload({-1.0});
          executor.submit(batch_of(Cholesky{.a = fresh.matrix(1, 1)}, CholeskySolve{fresh.matrix(1, 1), b.vector(1)}));
          (void)good.submit().report();
        }) < runs);
  check_all_are_thrown_once([&] { executor.wait(); });
}

TEST_CASE_FIXTURE(Indefinite, "failures that copies bring to one buffer take bounded memory") {
  const auto factor_and_copy = [&] {
    const DataBuffer fresh = own.upload({-1.0});
    factor(fresh);
    b.assign(fresh);
    (void)good.submit().report();
  };
  CHECK(steady_growth(factor_and_copy) < 1'000'000);
  CHECK(failures_of_read(b) == 2 * runs);
  CHECK(failures_of_wait() == 0);
}

TEST_CASE_FIXTURE(Indefinite, "past the bound, each buffer and each event still has its own failures") {
  std::vector<DataBuffer> matrices;
  std::vector<Event> events;
  for (int run = 0; run < 3000; ++run) {
    factor(matrices.emplace_back(own.upload({-1.0})));
    events.push_back(bad.submit());
  }
  std::int64_t exact = 0;
  for (int run = 2999; run > 0; --run) {
    exact += Thrown([&] { (void)matrices[run].to_bytes(); }).listed == 1 && events[run].report().size() == 2 ? 1 : 0;
  }
  CHECK(exact == 2999);
  CHECK(failures_of_wait() == 3);
  CHECK(failures_of_read(b) == 0);
}

TEST_CASE_FIXTURE(Indefinite, "threads that come and go leave bounded failures, which their buffer counts") {
  constexpr int threads = 3000;
  constexpr int items = 100;
  b.put(0, -1);
  Batch batch;
  for (int i = 0; i < items; ++i) batch.add(Cholesky{.a = (i % 2 == 0 ? a : b).matrix(1, 1)});
  const Plan plan = executor.prepare(batch);
  const std::int64_t before = heap_in_use();
  for (int thread = 0; thread < threads; ++thread) {
    on_another_thread([&] {
      plan.submit();
      other.flush();
    });
  }
  CHECK(heap_in_use() - before < 24'000'000);  // all of their lists would be over 50 MB
  CHECK(failures_of_wait() == 0);
  const Thrown thrown([&] { (void)a.to_bytes(); });
  CHECK(thrown.count() == threads * items);
  CHECK(thrown.left_out > thrown.listed);
}

TEST_SUITE_END;

TEST_CASE_FIXTURE(Indefinite, "racing threads each get just their own failures" * doctest::test_suite("threads")) {
  std::atomic<bool> running = true;
  std::int64_t stolen = 0;
  std::thread healthy([&] {
    while (running) stolen += failures_of([&] { good.run(); }) + failures_of_read(other) + failures_of_wait();
  });
  std::int64_t seen = 0;
  for (int round = 0; round < 500; ++round) {
    seen += std::ssize(bad.submit().report());
    bad.submit();
    seen += failures_of_wait();
    bad.submit();
    seen += failures_of_read(b.dup());
  }
  running = false;
  healthy.join();
  CHECK(seen == 3000);
  CHECK(stolen == 0);
}

}  // namespace
}  // namespace sheaf::test
