#include "runtime/queue.hpp"

#include <algorithm>

namespace sheaf::cuda {
namespace {

/// This many runs can be pending before a submission allocates.
constexpr int ready_runs = 32;

}  // namespace

StreamQueue::StreamQueue(const Stream& stream) : stream_(stream) {
  for (int i = 0; i < ready_runs; ++i) spare_.push_back({Event(stream)});
}

StreamQueue::Run& StreamQueue::spare_run() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) spare_.push_back({Event(stream_)});
  return spare_.front();
}

void StreamQueue::enqueue(const plugin::Submission& submission, Epilogue* epilogue, bool is_captured) noexcept {
  const std::scoped_lock lock(mutex_);
  Run& run = spare_.front();
  run.ticket = submission.ticket();
  run.submission = submission;
  run.epilogue = epilogue;
  run.is_captured = is_captured;
  pending_.splice(pending_.end(), spare_, spare_.begin());
  submitted_ = run.ticket;
}

// After a failed wait the host drops its submissions and plans. So the caller has seen under the lock that the device
// is alive, and a wait that fails takes the lock before it returns.
void StreamQueue::retire_oldest() noexcept {
  const Run& run = pending_.front();
  if (run.epilogue != nullptr) run.epilogue->after(*run.submission);
  finished_ = run.ticket;
  spare_.splice(spare_.end(), pending_, pending_.begin());
}

// Another thread may retire the run meanwhile and use its event again, which only makes the wait longer.
const Event* StreamQueue::end_of(std::uint64_t ticket) {
  const std::scoped_lock lock(mutex_);
  const Event* end = nullptr;
  for (auto run = pending_.begin(); run != pending_.end() && run->ticket <= ticket; ++run) {
    if (!run->is_captured) end = &run->end;
  }
  return end;
}

void StreamQueue::wait(std::uint64_t ticket) {
  if (ticket <= finished_) return;
  check_process();
  const std::uint64_t last_run = std::min<std::uint64_t>(ticket, submitted_);
  try {
    const Gpu::Scope scope(stream_.device());
    if (ticket > last_run) {
      stream_.synchronize();
    } else if (const Event* end = end_of(ticket)) {
      end->synchronize();
    }
    const std::scoped_lock lock(mutex_);
    stream_.device().check_alive();
    while (!pending_.empty() && pending_.front().ticket <= last_run) retire_oldest();
  } catch (...) {
    const std::scoped_lock no_epilogue_is_running(mutex_);
    throw;
  }
}

// Runs that can never finish count too, so that a program that polls goes on to a wait, which tells it why.
std::uint64_t StreamQueue::finished() noexcept {
  const std::uint64_t last_run = submitted_;
  if (finished_ >= last_run || !process_may_call_cuda()) return last_run;
  const Gpu& device = stream_.device();
  const std::scoped_lock lock(mutex_);
  device.clean_up([&] {
    while (!device.dead() && !pending_.empty() && pending_.front().end.passed()) retire_oldest();
  });
  return device.dead() ? last_run : finished_.load();
}

}  // namespace sheaf::cuda
