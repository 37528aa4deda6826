#include "sheaf/executor.hpp"

#include "plan/backend_state.hpp"
#include "plan/plan_state.hpp"
#include "plan/report/report.hpp"
#include "support/access.hpp"

namespace sheaf {

using detail::Access;
using detail::PlanUse;

namespace {

Plan plan_for(const std::shared_ptr<detail::BackendState>& state, const Batch& batch, PlanUse use) {
  detail::BackendState& backend = held(state, "AggregateExecutor");
  const auto plan = [&](const detail::BatchBuilder& items) { return plan_on(backend, items, batch.ordering(), use); };
  const detail::BatchBuilder* items = Access::state(batch);
  return Access::make<Plan>(state, items != nullptr ? plan(*items) : plan({}));
}

}  // namespace

std::uint64_t Event::id() const noexcept { return state_ ? state_->for_plugin.ticket : 0; }

bool Event::done() const { return !state_ || backend_->queue.done(*state_); }

void Event::wait() const {
  if (state_) backend_->queue.wait(*state_);
}

std::vector<ItemFailure> Event::report() const {
  return state_ ? backend_->queue.report(*state_) : std::vector<ItemFailure>();
}

FailureArrays Event::report_arrays() const { return state_ ? backend_->queue.report_arrays(*state_) : FailureArrays(); }

std::size_t Plan::size() const noexcept { return state_ ? state_->size() : 0; }

void Plan::run() const { held(backend_, "Plan").queue.run(state_); }

Event Plan::submit() const { return Access::make<Event>(backend_, held(backend_, "Plan").queue.submit(state_)); }

Plan Plan::rebind(const std::vector<Rebinding>& buffers) const {
  return Access::make<Plan>(backend_, detail::plan_on(held(backend_, "Plan"), held(state_, "Plan"), buffers));
}

PlanStats Plan::stats() const { return detail::stats_of(held(state_, "Plan")); }

std::string Plan::explain() const { return detail::explanation_of(held(state_, "Plan")); }

Plan AggregateExecutor::prepare(const Batch& batch) const { return plan_for(state_, batch, PlanUse::kept); }

void AggregateExecutor::run(const Batch& batch) const { plan_for(state_, batch, PlanUse::one_run).run(); }

Event AggregateExecutor::submit(const Batch& batch) const { return plan_for(state_, batch, PlanUse::one_run).submit(); }

void AggregateExecutor::wait() const { held(state_, "AggregateExecutor").queue.wait_for_all(); }

}  // namespace sheaf
