// A plan needs nothing of its batch, reads its buffers when it runs, and runs any number of times.
#include <algorithm>

#include "areas.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

Arrays zeroed(Arrays arrays) {
  for (Array& array : arrays) std::ranges::fill(array.values, 0);
  return arrays;
}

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

}  // namespace

CaseList plan_cases() {
  return {{"plans/empty", empty_plan}, {"plans/prepare_only", preparing_writes_nothing},
          {"plans/many", many_plans},  {"plans/new_contents", new_contents},
          {"plans/replays", replays},  {"plans/pending", pending_replays}};
}

}  // namespace sheaf::check
