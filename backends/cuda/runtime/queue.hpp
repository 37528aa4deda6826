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

  /// Calls `launch(cudaStream_t)` in a Gpu::Scope, to put a run into the stream. If that throws, this waits for what
  /// it did put there. `epilogue` may be null.
  template <class Launch>
  void submit(const plugin::Submission& submission, Epilogue* epilogue, Launch launch) {
    const Gpu::Scope scope(stream_.device());
    Run& run = spare_run();
    try {
      launch(stream_.handle());
      run.end.record();
    } catch (...) {
      stream_.settle();
      throw;
    }
    enqueue(submission, epilogue);
  }

  void wait(std::uint64_t ticket) override;
  [[nodiscard]] std::uint64_t finished() noexcept override;

 private:
  struct Run {
    Event end;
    std::uint64_t ticket = 0;
    std::optional<plugin::Submission> submission{};
    Epilogue* epilogue = nullptr;
  };

  /// The first spare run, which stays first until `enqueue` takes it, as the host submits one run at a time.
  Run& spare_run();
  void enqueue(const plugin::Submission& submission, Epilogue* epilogue) noexcept;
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
