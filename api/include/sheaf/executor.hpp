// Running batches: at once, or prepared once and replayed.
//
// A backend runs its work in submission order. All three classes are reference-counted handles that keep their backend
// alive, and any thread may use them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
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

  /// The same as arrays, which cost no string for each failure.
  [[nodiscard]] FailureArrays report_arrays() const;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::BackendState> backend_;
  std::shared_ptr<detail::Submission> state_;
};

/// What one run of a plan does.
struct PlanStats {
  std::size_t items = 0;
  std::size_t levels = 0;  ///< They run one after another.
  std::size_t chains = 0;  ///< Those of a level may run side by side.
  /// The items that must run one after another under this schedule: the sum of each level's longest chain.
  std::size_t span = 0;
  double flops = 0;        ///< Floating-point operations, by each op's usual count. Host ops and word2vec count none.
  double bytes_moved = 0;  ///< Read and written, counting each item's operands anew.
  std::uint64_t plan_bytes = 0;     ///< The memory that the plan holds, on the host and the device, with its scratch.
  std::uint64_t scratch_bytes = 0;  ///< The part of that which serves Batch::scratch.
};

/// For Plan::rebind: the operands that lie in `from` move to the same offsets in `to`.
struct Rebinding {
  DataBuffer from;
  DataBuffer to;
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

  /// The same work on other buffers, without validating or scheduling it again. This plan stays as it is.
  ///
  /// Throws if a new buffer has another type or backend, is too short, or is read-only where the plan writes; and if
  /// operands would overlap that did not before, unless they are only read.
  [[nodiscard]] Plan rebind(const std::vector<Rebinding>& buffers) const;

  /// Both take time in proportion to the items, and run nothing.
  [[nodiscard]] PlanStats stats() const;
  /// A short text for people: the work by op, how parallel it is, and what most limits that. Its wording may change.
  [[nodiscard]] std::string explain() const;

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

  /// Prepares the batch and runs it. It is quicker than `prepare(batch).run()`, since it need not serve a replay.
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
