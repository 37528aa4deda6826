#include "plan/plan.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/core/module.hpp"
#include "plan/profiler_range.hpp"

namespace sheaf::cuda {
namespace {

/// A grid gets no more blocks than this for each multiprocessor. They then take turns at the work.
constexpr unsigned most_blocks_per_multiprocessor = 1024;

/// Returns where the table starts.
template <class T>
std::size_t append_table(plugin::FlatArray<std::byte>& image, const plugin::FlatArray<T>& table) {
  const std::size_t start = image.size();
  std::ranges::copy(std::as_bytes(std::span(table.data(), table.size())), image.extend(table.size() * sizeof(T)));
  return start;
}

}  // namespace

Plan::Plan(Context& context, Program program, std::shared_ptr<FailureRing> ring)
    : context_(context),
      launches_(std::move(program.tables.launches)),
      fallible_items_(std::move(program.recording.fallible_items)),
      ring_(std::move(ring)) {
  if (!launches_.empty()) upload(program.recording, program.tables);
}

void Plan::upload(Recording& recording, const LaunchTables& tables) {
  plugin::FlatArray<std::byte>& image = recording.records;
  const std::size_t stored = append_table(image, recording.stored);
  const std::size_t tasks = append_table(image, tables.tasks);
  const std::size_t assignments = append_table(image, tables.assignments);
  const std::size_t scratch = divide_up(image.size(), record_unit) * record_unit;

  device_bytes_ = scratch + recording.scratch_bytes;
  memory_ = context_.allocate(device_bytes_);
  std::byte* start = memory_.data();
  context_.staging.upload(start, {image.data(), image.size()});
  arguments_.records = start;
  arguments_.stored = start + stored;
  arguments_.tasks = reinterpret_cast<const Task*>(start + tasks);
  arguments_.assignments = reinterpret_cast<const Assignment*>(start + assignments);
  arguments_.scratch = start + scratch;
}

void Plan::run(const plugin::Submission& submission) {
  const ProfilerRange range("sheaf: run");
  if (ring_ == nullptr) {
    return context_.queue.submit(submission, nullptr, [&](cudaStream_t stream) { launch_all(arguments_, stream); });
  }
  const FailureLog log = ring_->next_log(fallible_items_.size());
  Launch arguments = arguments_;
  arguments.failures = log.slots.data();
  arguments.any_failed = log.any_failed;
  context_.queue.submit(submission, this, [&](cudaStream_t stream) { launch_all(arguments, stream); });
  ring_->note_started(fallible_items_.size(), submission.ticket());
}

void Plan::launch_all(Launch arguments, cudaStream_t stream) const {
  const Assignment* assignments = arguments.assignments;
  const unsigned most_blocks = most_blocks_per_multiprocessor * context_.device.card().multiprocessors;
  for (const PlannedLaunch& launch : launches_) {
    const ProfilerRange range("sheaf: launch");
    arguments.assignments = assignments + launch.first_assignment;
    arguments.blocks = launch.blocks;
    arguments.shared_bytes_per_thread = launch.shared_bytes_per_thread;
    const unsigned grid = launch.in_order ? 1 : std::min(launch.blocks, most_blocks);
    context_.device.check(start_launch(arguments, launch.families, grid, stream), "cudaLaunchKernel");
  }
}

void Plan::after(const plugin::Submission& submission) noexcept {
  ring_->report_oldest({fallible_items_.data(), fallible_items_.size()}, submission);
}

}  // namespace sheaf::cuda
