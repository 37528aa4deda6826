// A backend's submitted runs: their order, what they keep alive, and who is told of their failures.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "device/device.hpp"
#include "plan/unseen_failures.hpp"
#include "sheaf/error.hpp"
#include "sheaf/export.hpp"
#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

class RunQueue;
class RunSpans;
class RunTracks;

/// One run. Its queue's mutex guards it.
struct Submission {
  RunQueue* queue = nullptr;
  sheaf_submission for_plugin{};
  std::shared_ptr<const PlanState> plan;  ///< Null once the run has finished.
  const PlanState* running = nullptr;     ///< The same, from before the run starts. Only the plugin's callbacks use it.
  std::shared_ptr<RunSpans> spans;        ///< Null unless the run is traced, and has not finished.
  RunOutcome outcome;
  bool awaited = false;            ///< The call that submitted it takes its failures.
  std::vector<MarkedCopy> copies;  ///< Those that came after it, and before the next run, while it was pending.
};

/// Some addresses of a storage.
struct StorageBytes {
  const Storage& storage;
  Interval bytes;
};

/// Thread-safe. Submissions are recycled, so a replay allocates nothing.
class RunQueue {
 public:
  explicit RunQueue(Device& device);
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;
  /// Waits for the pending runs.
  ~RunQueue();

  std::shared_ptr<Submission> submit(std::shared_ptr<const PlanState> plan) { return start(std::move(plan), false); }

  /// Both submit and wait. The run's failures go to the caller, and to no other wait or read.
  void run(std::shared_ptr<const PlanState> plan) { wait(*start(std::move(plan), true)); }
  std::vector<ItemFailure> run_and_report(std::shared_ptr<const PlanState> plan) {
    return report(*start(std::move(plan), true));
  }

  [[nodiscard]] bool done(const Submission& submission);

  /// Waits for the run, and returns its failures.
  std::vector<ItemFailure> report(Submission& submission);
  FailureArrays report_arrays(Submission& submission);

  /// Waits for the run. Throws its failures, and the unseen ones of the calling thread's earlier runs.
  void wait(Submission& submission);

  /// Waits for every run and copy. Throws the unseen failures of the calling thread's runs.
  void wait_for_all();

  /// Waits for every run and copy, and leaves failures unseen. False if it held no plan to let go of.
  bool drain();

  /// Waits for pending runs. Throws the unseen failures of the calling thread's runs that wrote the buffer, and of
  /// other threads' that wrote the part of it that is read. Call it with no lock held.
  void throw_failures_of(const StorageBytes& buffer, const Interval& read);

  /// Has a read of `to` throw what a read of `from` would now. It does not wait. Call it with no lock held.
  void note_copy(const StorageBytes& from, const StorageBytes& to);

  /// Drops the plans that the plugin held on to, and has let go of.
  void drop_released_plans();

  /// Holds off submissions, after one that is running inline, until the lock is released.
  [[nodiscard]] std::unique_lock<ForkAwareMutex> pause();

 private:
  /// Nodes move between the lists, which does not allocate.
  using List = std::list<std::shared_ptr<Submission>>;

  /// A plan that its plugin holds on to, for as long as the token lives.
  struct HeldPlan {
    std::shared_ptr<const PlanState> plan;
    std::weak_ptr<void> token;
  };

  // NOLINTNEXTLINE(bugprone-exception-escape)
  static void item_failed(void* context, std::uint32_t item, std::uint32_t op, sheaf_code code, std::int64_t detail,
                          const char* message) noexcept;

  static void* hold(void* context) noexcept;
  static void release(void* held) noexcept;

  std::shared_ptr<Submission> start(std::shared_ptr<const PlanState> plan, bool awaited);
  List take_spare();
  void finish(std::uint64_t ticket) { finish(ticket, ticket); }
  void finish(std::uint64_t awaited, std::uint64_t last_run);
  std::uint64_t finish_all();
  void retire(std::uint64_t ticket);
  void throw_any(FailureList& failures) const;

  // The caller of these four holds the mutex.
  void file_oldest(const PlanState& plan) noexcept;
  void settle(Submission& submission) noexcept;
  void take_unfiled(std::uint64_t last_ticket, FailureList& failures) noexcept;
  void take_of_this_thread(std::uint64_t last_ticket, FailureList& failures) noexcept;

  Device& device_;
  const ItemError without_a_list_ = error_without_a_list();  // made ahead, for when the host has no memory
  ForkAwareMutex submit_mutex_;        // keeps tickets in the order of the runs; held while a backend runs inline
  ForkAwareMutex mutex_;               // guards all below, briefly
  std::uint64_t issued_ = 0;           // the last ticket made
  std::uint64_t last_ticket_ = 0;      // the last ticket that the plugin accepted
  List pending_;                       // by ticket
  List spare_;                         // finished; an Event may still hold one
  std::unique_ptr<RunTracks> tracks_;  // null unless the program writes a trace
  std::list<HeldPlan> held_;
  UnseenFailures unseen_;
  List unfiled_;  // failed when the host had no memory to file them; their thread's next wait or read takes them
};

}  // namespace sheaf::detail
