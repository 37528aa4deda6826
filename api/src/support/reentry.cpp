#include "support/reentry.hpp"

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

constinit thread_local const InHostFunction* running_function = nullptr;

}  // namespace

void Leftovers::add(std::shared_ptr<void> object) {
  if (const auto lock = lock_unless_lost(mutex_)) objects_.push_back(std::move(object));
}

void Leftovers::release() noexcept {
  std::vector<std::shared_ptr<void>> released;  // dropped after the lock
  if (const auto lock = lock_unless_lost(mutex_)) released.swap(objects_);
}

InHostFunction::InHostFunction(const std::string& op, Leftovers& leftovers) noexcept
    : op_(op), leftovers_(leftovers), outer_(std::exchange(running_function, this)) {}

InHostFunction::~InHostFunction() { running_function = outer_; }

const InHostFunction* InHostFunction::current() noexcept { return running_function; }

void refuse_reentry() {
  if (running_function == nullptr) return;
  fail(ErrorCode::invalid_argument,
       "the function of {} called back into a backend, which could wait for ever; pass the buffers that it needs as "
       "operands, and run further batches afterwards",
       running_function->op());
}

}  // namespace sheaf::detail
