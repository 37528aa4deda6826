// Which runs the device has finished.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>

#include "runtime/stream.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

/// What a plan does on the host after each of its runs.
class Epilogue : public plugin::Interface {
 public:
  /// Called in the order of the runs, once the device has finished this one and before any wait for it returns; never
  /// if the device has died. The caller holds a Gpu::Scope and the queue's lock. Later runs may be under way.
  virtual void after(const plugin::Submission& submission) noexcept = 0;
};

/// Thread-safe. Each run is followed in the stream by an event. They are recycled, so a replay allocates nothing.
class StreamQueue final : public plugin::Queue {
 public:
  explicit StreamQueue(const Stream& stream);

  /// Calls `launch()` to put a run into the stream. If that throws, this waits for what it did put there. `epilogue`
  /// may be null. The caller holds a Gpu::Scope.
  template <class Launch>
  void submit(const plugin::Submission& submission, Epilogue* epilogue, Launch launch) {
    Run& run = spare_run();
    try {
      launch();
      run.end.record();
    } catch (...) {
      stream_.settle();
      throw;
    }
    enqueue(submission, epilogue, /*is_captured=*/false);
  }

  /// The same, while the stream is being captured. Nothing runs, so it has finished when the runs before it have.
  template <class Launch>
  void capture(const plugin::Submission& submission, Launch launch) {
    spare_run();
    stream_.give_to_capture(submission.hold());
    launch();
    enqueue(submission, nullptr, /*is_captured=*/true);
  }

  void wait(std::uint64_t ticket) override;
  [[nodiscard]] std::uint64_t finished() noexcept override;

 private:
  struct Run {
    Event end;
    std::uint64_t ticket = 0;
    std::optional<plugin::Submission> submission{};
    Epilogue* epilogue = nullptr;
    bool is_captured = false;  ///< Then `end` is that of a run that has finished.
  };

  /// The first spare run, which stays first until `enqueue` takes it, as the host submits one run at a time.
  Run& spare_run();
  void enqueue(const plugin::Submission& submission, Epilogue* epilogue, bool is_captured) noexcept;
  void retire_oldest() noexcept;
  /// Null if the run has finished.
  const Event* end_of(std::uint64_t ticket);

  const Stream& stream_;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> submitted_ = 0;
  std::mutex mutex_;        // guards the lists, between which nodes move
  std::list<Run> pending_;  // by ticket
  std::list<Run> spare_;
};

}  // namespace sheaf::cuda
