// A plan needs nothing of its batch, reads its buffers when it runs, and runs any number of times.
#include <cstdint>
#include <vector>

#include "areas.hpp"
#include "groups.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

void empty_plan(const Subject& subject) {
  for (const Ordering ordering : {Ordering::sequential, Ordering::unordered}) {
    const Plan plan = subject.backend.executor().prepare(Batch(ordering));
    plan.run();
    require(plan.submit().report().empty(), "a plan with no items reports a failure");
  }
}

void preparing_writes_nothing(const Subject& subject) {
  const auto unchanged = [](const Program& program) { return Trial(program); };
  verify_piles(subject, 1, unchanged, [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    const Plan plan = backend.executor().prepare(loaded.batch(program.items));
    return Result{loaded.read()};
  });
}

/// The plan is prepared, and run once, while every buffer holds zeros. Items may fail in that run.
void new_contents(const Subject& subject) {
  verify(subject, mixed_samples(subject.backend, 150), [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, zeroed(program.arrays));
    const Plan plan = backend.executor().prepare(loaded.batch(program.items));
    (void)plan.submit().report();
    loaded.write(program.arrays);
    return finish(plan.submit(), loaded);
  });
}

/// Each item is a plan. All are prepared before any runs, so later batches take the memory of earlier ones.
void many_plans(const Subject& subject) {
  verify(subject, mixed_samples(subject.backend, 100), [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    std::vector<Plan> plans;
    plans.reserve(program.items.size());
    for (const Item& item : program.items) plans.push_back(backend.executor().prepare(loaded.batch({&item, 1})));
    for (; !plans.empty(); plans.pop_back()) plans.back().run();
    return Result{loaded.read()};
  });
}

Runner three_runs(bool waits_for_each) {
  return [=](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    Plan plan = backend.executor().prepare(loaded.batch(program.items));
    std::vector<Event> events;
    while (events.size() < 3) {
      events.push_back(plan.submit());
      if (waits_for_each) (void)events.back().report();
    }
    plan = {};
    for (const Event& event : events) (void)event.report();
    return finish(events.back(), loaded);
  };
}

void replays(const Subject& subject) { verify_piles(subject, 1, one_at_a_time(subject.backend, 3), three_runs(true)); }

void pending_replays(const Subject& subject) {
  verify_piles(subject, 1, one_at_a_time(subject.backend, 3), three_runs(false));
}

void rebound_plans(const Subject& subject) {
  const Runner runner =
      rebound([](LoadedArrays& loaded, const Program& program) { return loaded.batch(program.items); });
  verify(subject, mixed_samples(subject.backend, 150, true), runner);
  verify_piles(subject, 1, one_at_a_time(subject.backend), runner);
}

/// Rows pass on parts of themselves through pieces of working memory, whose lives overlap at random.
Bytes rows_after_exchanges(const Subject& subject, bool in_scratch) {
  constexpr std::int64_t row_count = 12;
  constexpr std::int64_t width = 20;
  constexpr std::int64_t steps = 600;
  Random random(subject.seed);
  std::vector<float> values(row_count * width);
  for (float& value : values) value = static_cast<float>(random.value(Values::reals));
  const DataBuffer rows = subject.backend.upload(values);
  const DataBuffer memory = subject.backend.zeros(DataType::f32, steps * width);
  const DataBuffer half = subject.backend.upload({0.5F});

  Batch batch;
  std::vector<Vector> pieces;
  for (std::int64_t step = 0; step < steps; ++step) {
    const Vector row = rows.vector(width, random.any(0, row_count - 1) * width);
    if (pieces.empty() || random.one_in(3)) {
      pieces.push_back(in_scratch ? batch.scratch(DataType::f32, width).vector(width)
                                  : memory.vector(width, step * width));
      batch.add(Gemm{row, half.element(0), pieces.back()});
      continue;
    }
    const auto piece = pieces.begin() + random.any(0, std::ssize(pieces) - 1);
    batch.add(Gemm{*piece, half.element(0), row, 1, 0.75});
    if (!random.one_in(3)) pieces.erase(piece);
  }
  subject.backend.executor().run(batch);
  return rows.to_bytes();
}

void reused_scratch(const Subject& subject) {
  if (!subject.backend.supports("gemm", DataType::f32)) skip("the backend does not claim gemm in f32");
  require_bytes(rows_after_exchanges(subject, true), rows_after_exchanges(subject, false),
                "a batch gives another result with scratch than with a buffer");
}

}  // namespace

CaseList plan_cases() {
  return {{"plans/empty", empty_plan},      {"plans/prepare_only", preparing_writes_nothing},
          {"plans/many", many_plans},       {"plans/new_contents", new_contents},
          {"plans/replays", replays},       {"plans/pending", pending_replays},
          {"plans/rebound", rebound_plans}, {"plans/scratch", reused_scratch}};
}

}  // namespace sheaf::check
