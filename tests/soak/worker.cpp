#include "worker.hpp"

#include <algorithm>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>

namespace sheaf::soak {
namespace {

/// It stands for failures that the host had no memory to list.
bool is_stand_in(const ItemFailure& failure) { return failure.code == ErrorCode::out_of_memory; }

/// Forgives a list with a stand-in for what it lacks.
void complete(std::vector<ItemFailure>& listed, const std::vector<ItemFailure>& expected) {
  if (expected.empty() || std::erase_if(listed, is_stand_in) == 0) return;
  if (std::ranges::includes(expected, listed, {}, &ItemFailure::item, &ItemFailure::item)) listed = expected;
}

/// Copying an ItemError does not allocate, and so cannot fail.
std::optional<ItemError> error_of_run(const Plan& plan) try {
  plan.run();
  return std::nullopt;
} catch (const ItemError& error) {
  return error;
}

}  // namespace

void Tally::add(const Tally& other) {
  batches += other.batches;
  for (const auto& [op, count] : other.items) items[op] += count;
  groups += other.groups;
  rebound_plans += other.rebound_plans;
  failed_items += other.failed_items;
  bad_allocs += other.bad_allocs;
  refusals += other.refusals;
}

Worker::Worker(const Backend& backend, const std::vector<Source>& sources, Style style, std::uint64_t seed)
    : backend_(backend), style_(style), batches_(sources, seed), faults_(backend, ~seed), random_(seed << 32U) {}

void Worker::run_batch() {
  const bool in_sets = random_.one_in(3);
  const check::Program program = in_sets && !random_.one_in(4) ? batches_.next_in_runs() : batches_.next();
  const int rounds = tally_.batches % 8 == 7 ? 2 : 1;
  check::Trial trial;
  faults_.despite_faults([&] { trial = one_by_one(program, rounds); });
  check::Result result = as_one_batch(program, rounds, in_sets);
  complete(result.failures, trial.expected.failures);
  if (const std::optional<check::Finding> finding = check::judge(trial, result)) {
    throw std::runtime_error("the batch differs from its items run one by one: " + finding->text());
  }
  ++tally_.batches;
  for (const check::Item& item : program.items) ++tally_.items[check::signature_of(item).op];
  tally_.failed_items += std::ssize(result.failures);
}

Tally Worker::tally() const {
  Tally tally = tally_;
  tally.bad_allocs = faults_.bad_allocs();
  tally.refusals = faults_.refusals();
  return tally;
}

check::Trial Worker::one_by_one(const check::Program& program, int rounds) {
  check::Trial trial(program);
  trial.signs_matter.flip();
  check::LoadedArrays loaded(backend_, program.arrays);
  const auto failures_of = [&](const Plan& plan) {
    if (style_ == Style::submit_and_report) return plan.submit().report();
    const std::optional<ItemError> error = error_of_run(plan);
    return error ? error->failures() : Failures();
  };
  for (int round = 0; round < rounds; ++round) {
    trial.expected.failures.clear();
    for (std::size_t i = 0; i < program.items.size(); ++i) {
      for (const ItemFailure& failure :
           failures_of(backend_.executor().prepare(loaded.batch({&program.items[i], 1})))) {
        if (is_stand_in(failure)) throw std::bad_alloc();  // another thread's wait ran the item, under its faults
        trial.expect_failure(failure.code, failure.detail, i);
      }
    }
  }
  trial.expected.arrays = loaded.read();
  return trial;
}

// Each call is repeated alone, so one that fails after it has changed anything shows in the result.
check::Result Worker::as_one_batch(const check::Program& program, int rounds, bool in_sets) {
  std::optional<check::LoadedArrays> loaded;
  faults_.under_faults([&] { loaded.emplace(backend_, program.arrays); });
  Batch batch;
  if (in_sets) {
    add_on_sets(program, *loaded, batch);
  } else {
    for (const check::Item& item : program.items) faults_.under_faults([&] { loaded->add(batch, item); });
  }
  Plan plan;
  faults_.under_faults([&] { plan = backend_.executor().prepare(batch); });
  batch = {};
  while (random_.one_in(4)) rebind(program, loaded, plan);

  check::Result result;
  for (int round = 1; round <= rounds; ++round) result.failures = run_plan(plan, round == rounds);
  faults_.under_faults([&] { result.arrays = loaded->read(); });
  faults_.under_faults([&] {
    plan = {};
    loaded.reset();
  });
  return result;
}

void Worker::add_on_sets(const check::Program& program, check::LoadedArrays& loaded, Batch& batch) {
  const check::SetForm form{random_.one_in(2), random_.one_in(2), random_.one_of<std::size_t>({2, 5, SIZE_MAX})};
  std::vector<check::AddCall> calls;
  faults_.under_faults([&] { calls = check::as_calls(program.items, loaded, form); });
  for (const check::AddCall& call : calls) {
    const std::size_t before = batch.size();
    faults_.under_faults([&] { call.add_to(batch, loaded); });
    tally_.groups += batch.size() > before + 1 ? 1 : 0;
  }
}

/// Moves the plan to new buffers, and lets go of the old ones.
void Worker::rebind(const check::Program& program, std::optional<check::LoadedArrays>& loaded, Plan& plan) {
  std::optional<check::LoadedArrays> others;
  faults_.under_faults([&] { others.emplace(backend_, program.arrays); });
  faults_.under_faults([&] { plan = plan.rebind(check::rebindings(program.items, *loaded, *others)); });
  loaded = std::move(others);
  ++tally_.rebound_plans;
}

Worker::Failures Worker::run_plan(Plan& plan, bool is_last_use) {
  if (style_ == Style::run_and_catch) {
    std::optional<ItemError> error;
    faults_.under_faults([&] { error = error_of_run(plan); });
    return error ? error->failures() : Failures();
  }
  Event event;
  faults_.under_faults([&] { event = plan.submit(); });
  if (is_last_use) plan = {};
  Failures failures;
  faults_.under_faults([&] { failures = event.report(); });
  return failures;
}

}  // namespace sheaf::soak
