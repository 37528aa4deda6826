// Running batches: at once, or prepared once and replayed.
//
// A backend runs its work in submission order. All three classes are reference-counted handles that keep their backend
// alive, and any thread may use them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sheaf/batch.hpp"
#include "sheaf/error.hpp"
#include "sheaf/export.hpp"

namespace sheaf {
namespace detail {
struct Submission;
}

/// A handle to one run of a plan, which any thread may use. Dropping it neither waits for the work nor cancels it.
class SHEAF_API Event {
 public:
  /// An event that has finished, with no failures.
  Event() = default;

  /// Above 0, and larger for each later run on a backend. 0 for an event that stands for no run.
  [[nodiscard]] std::uint64_t id() const noexcept;

  /// True if `wait` would not block.
  [[nodiscard]] bool done() const;

  /// Blocks until the work has finished. Throws an ItemError that lists its failed items, and the unseen ones of
  /// the calling thread's earlier runs.
  void wait() const;

  /// Blocks until the work has finished, and returns its failed items instead of throwing them.
  [[nodiscard]] std::vector<ItemFailure> report() const;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::BackendState> backend_;
  std::shared_ptr<detail::Submission> state_;
};

/// A validated, scheduled and compiled batch, which any thread may run. It keeps its buffers alive, sees their current
/// contents, and replays without allocating. It does not need the Batch that it came from.
class SHEAF_API Plan {
 public:
  /// Holds nothing. Its size is 0, and running it throws.
  Plan() = default;

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// The number of items.
  [[nodiscard]] std::size_t size() const noexcept;

  /// Runs the plan and blocks, like `submit().wait()`, except that no other thread's read can throw its failures.
  void run() const;

  /// Starts a run, which may finish before this returns. The plan may be submitted again, or dropped, meanwhile.
  Event submit() const;  // NOLINT(modernize-use-nodiscard): the next wait reports its failures

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::BackendState> backend_;
  std::shared_ptr<detail::PlanState> state_;
};

/// A backend's one executor, from Backend::executor. Any thread may use it.
///
/// Each call that takes a batch validates all of it first. A refusal is an Error that names the item, op, operand and
/// numbers, and nothing has been written. The batch is free for other use when the call returns.
class SHEAF_API AggregateExecutor {
 public:
  /// Holds nothing; any use throws.
  AggregateExecutor() = default;

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// Validates, schedules and compiles the batch, and runs nothing.
  [[nodiscard]] Plan prepare(const Batch& batch) const;

  /// Prepares the batch, runs it, and blocks until it has finished, as Plan::run does.
  void run(const Batch& batch) const;

  /// Prepares the batch, and starts a run, as Plan::submit does.
  Event submit(const Batch& batch) const;  // NOLINT(modernize-use-nodiscard): the next wait reports its failures

  /// Blocks until all submitted work has finished. Throws an ItemError for the unseen failures of the runs that
  /// the calling thread submitted, and leaves those of other threads to them.
  void wait() const;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::BackendState> state_;
};

}  // namespace sheaf
