#include "queue.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <new>
#include <utility>

#include "host_ops/calls.hpp"
#include "host_ops/reentry.hpp"
#include "plan_state.hpp"
#include "plugin_error.hpp"

namespace sheaf::detail {
namespace {

/// This many runs can be pending, or held by events, before a submission allocates.
constexpr std::size_t spare_count = 32;

std::uint64_t ticket_of(const Submission& submission) { return submission.for_plugin.ticket; }

std::string explain(std::uint32_t number, const plugin::Failure& failure) {
  const Op* op = find_builtin_op(number);
  if (op != nullptr && op->explain != nullptr) return op->explain(failure);
  return fmt::format("the backend reports bad data, with the detail {}", failure.detail);
}

std::string failed_op_name(const Submission& run, const Device& device, std::uint32_t item, std::uint32_t op) {
  if (const std::string* name = run.host_calls != nullptr ? run.host_calls->name_of_item(item) : nullptr) return *name;
  const OpTable::Entry* entry = device.ops().find(op);
  return entry != nullptr ? entry->info.name : "";
}

/// Stands for failures that the host had no memory to list.
ItemFailure unlisted_failures(std::uint64_t ticket) {
  return {ticket, 0, "unknown", ErrorCode::out_of_memory, 0, "the host had no memory to list all failed items"};
}

void append_failures(const Submission& run, std::vector<ItemFailure>& to) {
  if (run.has_unlisted_failures) to.push_back(unlisted_failures(ticket_of(run)));
  to.insert(to.end(), run.failures.begin(), run.failures.end());
}

}  // namespace

Queue::Queue(Device& device) : device_(device), unlisted_({unlisted_failures(0)}), spare_(spare_count) {
  for (auto& submission : spare_) submission = std::make_shared<Submission>();
}

Queue::~Queue() {
  try {
    if (!pending_.empty()) finish(last_ticket_);
  } catch (const std::exception&) {  // nobody is left to tell
  }
}

std::unique_lock<ForkAwareMutex> Queue::pause() {
  refuse_reentry();
  return std::unique_lock(submit_mutex_);
}

std::shared_ptr<Submission> Queue::start(std::shared_ptr<const PlanState> plan, bool awaited) {
  std::shared_ptr<Submission> submission;
  {
    const auto in_order = pause();
    plan->check_buffers();
    List node = take_spare();
    submission = node.front();
    submission->host_calls = plan->host_calls();
    device_.run(plan->compiled(), submission->for_plugin);

    const std::scoped_lock lock(mutex_);
    submission->plan = std::move(plan);
    submission->looked_at = awaited;
    last_ticket_ = ticket_of(*submission);
    pending_.splice(pending_.end(), node);
  }
  retire(device_.finished());
  return submission;
}

/// A list of one submission, which is ready for the next run.
Queue::List Queue::take_spare() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) spare_.emplace_back();
  for (std::size_t tried = 0; tried < spare_count && spare_.front().use_count() > 1; ++tried) {
    spare_.splice(spare_.end(), spare_, spare_.begin());
  }
  if (spare_.front().use_count() != 1) spare_.front() = std::make_shared<Submission>();

  Submission& submission = *spare_.front();
  submission = {};
  submission.queue = this;
  submission.for_plugin = {.struct_size = sizeof(sheaf_submission),
                           .reserved = 0,
                           .ticket = ++issued_,
                           .context = &submission,
                           .item_failed = item_failed};
  List node;
  node.splice(node.end(), spare_, spare_.begin());
  return node;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the lock throws only after a fork, where no run is pending
void Queue::item_failed(void* context, std::uint32_t item, std::uint32_t op, sheaf_code code, std::int64_t detail,
                        const char* message) noexcept {
  Submission& submission = *static_cast<Submission*>(context);
  try {
    std::string name = failed_op_name(submission, submission.queue->device_, item, op);
    std::string words = message != nullptr ? message : explain(op, {error_code_of(code), detail});
    const std::scoped_lock lock(submission.queue->mutex_);
    submission.failures.push_back(
        {ticket_of(submission), item, std::move(name), error_code_of(code), detail, std::move(words)});
  } catch (const std::bad_alloc&) {
    const std::scoped_lock lock(submission.queue->mutex_);
    submission.has_unlisted_failures = true;
  }
}

bool Queue::done(const Submission& submission) {
  refuse_reentry();
  retire(device_.finished());
  const std::scoped_lock lock(mutex_);
  return submission.plan == nullptr;
}

std::vector<ItemFailure> Queue::report(Submission& submission) {
  finish(ticket_of(submission));
  const std::scoped_lock lock(mutex_);
  std::vector<ItemFailure> failures;
  append_failures(submission, failures);
  submission.looked_at = true;
  while (!failed_.empty() && failed_.back()->looked_at) spare_.splice(spare_.end(), failed_, std::prev(failed_.end()));
  return failures;
}

void Queue::wait(Submission& submission) {
  finish(ticket_of(submission));
  throw_unseen(ticket_of(submission), &submission);
}

void Queue::wait_for_all() { throw_unseen(finish_all(), nullptr); }

bool Queue::drain() {
  std::unique_lock lock(mutex_);
  const bool any_pending = !pending_.empty();
  lock.unlock();
  finish_all();
  return any_pending;
}

/// Returns the ticket of the last run that it waited for.
std::uint64_t Queue::finish_all() {
  std::unique_lock lock(mutex_);
  const std::uint64_t last_run = last_ticket_;
  lock.unlock();
  finish(SHEAF_ALL_WORK, last_run);
  return last_run;
}

void Queue::finish(std::uint64_t awaited, std::uint64_t last_run) {
  refuse_reentry();
  try {
    device_.wait(awaited);
  } catch (...) {
    retire(last_run);
    throw;
  }
  retire(last_run);
}

/// Lets go of the plans of the runs up to `ticket`, which have finished.
void Queue::retire(std::uint64_t ticket) {
  for (;;) {
    std::shared_ptr<const PlanState> plan;  // dropped after the lock, as that may free buffers and call their owners
    std::unique_lock lock(mutex_);
    if (pending_.empty() || ticket_of(*pending_.front()) > ticket) return;
    Submission& submission = *pending_.front();
    plan = std::move(submission.plan);
    std::ranges::sort(submission.failures, {}, &ItemFailure::item);
    List& to = submission.failures.empty() && !submission.has_unlisted_failures ? spare_ : failed_;
    to.splice(to.end(), pending_, pending_.begin());
    lock.unlock();
    if (HostCalls* calls = plan->host_calls()) calls->leftovers().release();
  }
}

/// What nobody has looked at up to `ticket`, and the failures of `own`, the run with that ticket, in any case.
std::optional<ItemError> Queue::unseen(std::uint64_t ticket, const Submission* own) const try {
  std::vector<ItemFailure> failures;
  for (const auto& run : failed_) {
    if (ticket_of(*run) > ticket) break;
    if (!run->looked_at && run.get() != own) append_failures(*run, failures);
  }
  if (own != nullptr) append_failures(*own, failures);
  if (failures.empty()) return std::nullopt;
  return ItemError(std::move(failures));
} catch (const std::bad_alloc&) {
  return unlisted_;  // any other error would say that nothing has run
}

void Queue::throw_unseen(std::uint64_t ticket, const Submission* own) {
  const std::scoped_lock lock(mutex_);
  const std::optional<ItemError> error = unseen(ticket, own);
  while (!failed_.empty() && ticket_of(*failed_.front()) <= ticket) {
    failed_.front()->looked_at = true;
    spare_.splice(spare_.end(), failed_, failed_.begin());
  }
  if (error) throw ItemError(*error);
}

}  // namespace sheaf::detail
