#include "sheaf/executor.hpp"

#include "plan/backend_state.hpp"
#include "plan/plan_state.hpp"
#include "support/access.hpp"

namespace sheaf {

using detail::Access;

std::uint64_t Event::id() const noexcept { return state_ ? state_->for_plugin.ticket : 0; }

bool Event::done() const { return !state_ || backend_->queue.done(*state_); }

void Event::wait() const {
  if (state_) backend_->queue.wait(*state_);
}

std::vector<ItemFailure> Event::report() const {
  return state_ ? backend_->queue.report(*state_) : std::vector<ItemFailure>();
}

std::size_t Plan::size() const noexcept { return state_ ? state_->size() : 0; }

void Plan::run() const { held(backend_, "Plan").queue.run(state_); }

Event Plan::submit() const { return Access::make<Event>(backend_, held(backend_, "Plan").queue.submit(state_)); }

Plan AggregateExecutor::prepare(const Batch& batch) const {
  const detail::BatchBuilder no_items;
  const detail::BatchBuilder* items = Access::state(batch);
  return Access::make<Plan>(state_, detail::plan_on(held(state_, "AggregateExecutor"),
                                                    items != nullptr ? *items : no_items, batch.ordering()));
}

void AggregateExecutor::run(const Batch& batch) const { prepare(batch).run(); }

Event AggregateExecutor::submit(const Batch& batch) const { return prepare(batch).submit(); }

void AggregateExecutor::wait() const { held(state_, "AggregateExecutor").queue.wait_for_all(); }

}  // namespace sheaf
