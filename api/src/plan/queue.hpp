// A backend's submitted runs: their order, what they keep alive, and their failures.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "device.hpp"
#include "fork_aware_mutex.hpp"
#include "sheaf/error.hpp"
#include "sheaf/export.hpp"

namespace sheaf::detail {

class HostCalls;
class Queue;

/// One run. Its queue's mutex guards it.
struct Submission {
  Queue* queue = nullptr;
  sheaf_submission for_plugin{};
  std::shared_ptr<const PlanState> plan;  ///< Null once the run has finished.
  const HostCalls* host_calls = nullptr;  ///< The plan's, from before the run starts.
  std::vector<ItemFailure> failures;
  bool has_unlisted_failures = false;  ///< The host had no memory for some.
  bool looked_at = false;
};

/// Thread-safe. Submissions are recycled, so a replay allocates nothing.
class Queue {
 public:
  explicit Queue(Device& device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  /// Waits for the pending runs.
  ~Queue();

  std::shared_ptr<Submission> submit(std::shared_ptr<const PlanState> plan) { return start(std::move(plan), false); }

  /// Submits and waits. The run's failures are thrown here, and by no other wait.
  void run(std::shared_ptr<const PlanState> plan) { wait(*start(std::move(plan), true)); }

  [[nodiscard]] bool done(const Submission& submission);

  /// Waits for the run, and returns its failures.
  std::vector<ItemFailure> report(Submission& submission);

  /// Waits for the run. Throws its failures, and those of earlier runs that nobody has looked at.
  void wait(Submission& submission);

  /// Waits for every run and copy. Throws the failures that nobody has looked at.
  void wait_for_all();

  /// Waits for every run and copy, and leaves failures for a later wait. False if no run was pending.
  bool drain();

  /// Holds off submissions, after one that is running inline, until the lock is released.
  [[nodiscard]] std::unique_lock<ForkAwareMutex> pause();

 private:
  /// Nodes move between the lists, which does not allocate.
  using List = std::list<std::shared_ptr<Submission>>;

  // NOLINTNEXTLINE(bugprone-exception-escape)
  static void item_failed(void* context, std::uint32_t item, std::uint32_t op, sheaf_code code, std::int64_t detail,
                          const char* message) noexcept;

  std::shared_ptr<Submission> start(std::shared_ptr<const PlanState> plan, bool awaited);
  List take_spare();
  void finish(std::uint64_t ticket) { finish(ticket, ticket); }
  void finish(std::uint64_t awaited, std::uint64_t last_run);
  std::uint64_t finish_all();
  void retire(std::uint64_t ticket);
  [[nodiscard]] std::optional<ItemError> unseen(std::uint64_t ticket, const Submission* own) const;
  void throw_unseen(std::uint64_t ticket, const Submission* own);

  Device& device_;
  const ItemError unlisted_;       // made ahead, for when the host has no memory; copying it allocates nothing
  ForkAwareMutex submit_mutex_;    // keeps tickets in the order of the runs; held while a backend runs inline
  ForkAwareMutex mutex_;           // guards all below, briefly
  std::uint64_t issued_ = 0;       // the last ticket made
  std::uint64_t last_ticket_ = 0;  // the last ticket that the plugin accepted
  List pending_;                   // by ticket
  List failed_;                    // finished with failures that may not have been looked at, by ticket
  List spare_;                     // finished; an Event may still hold one
};

}  // namespace sheaf::detail
