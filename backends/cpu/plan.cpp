#include "plan.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "kernels/host/host_function.hpp"

namespace sheaf::cpu {
namespace {

template <class Visit>
void for_each_record(Program& program, const Task& task, const Visit& visit) {
  std::byte* const stream = program.streams[task.stream].data();
  for (std::byte* at = stream + task.begin; at != stream + task.end;) {
    Record& record = *std::launder(reinterpret_cast<Record*>(at));
    at += record.bytes;
    visit(record);
  }
}

std::uint64_t monotonic_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Plan::Plan(Program program, Threads& threads)
    : threads_(threads),
      program_(std::move(program)),
      thread_scratch_(threads.count(), program_.thread_scratch_bytes) {}

void Plan::run(const plugin::Submission& submission) {
  constexpr double cache_bytes = 2 << 20;  // about what a core's own caches hold
  const bool fits_cache = program_.operand_bytes <= cache_bytes * threads_.count();
  const Context context{threads_, submission, program_.scratch, thread_scratch_, fits_cache};
  const bool is_traced = submission.is_traced();
  for (const Stage& stage : program_.stages) {
    const auto run_tasks = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        const Task& task = program_.tasks[stage.first_task + i];
        is_traced ? trace_task(task, stage, context) : run_task(task, context);
      }
    };
    const auto count = static_cast<std::int64_t>(stage.task_count);
    stage.is_shared ? threads_.for_ranges(count, run_tasks) : run_tasks(0, count);
  }
}

void Plan::run_task(const Task& task, const Context& context) {
  for_each_record(program_, task, [&](Record& record) { record.run(record, context); });
}

/// Neighbouring records of one kernel make one span, so that reading the clock does not slow small ones. Host ops all
/// have one kernel, so each of their items is a span.
void Plan::trace_task(const Task& task, const Stage& stage, const Context& context) {
  sheaf_span span{};
  span.level = static_cast<std::uint32_t>(&stage - program_.stages.data());
  span.thread = stage.is_shared ? std::min(Threads::place(), threads_.count() - 1) : 0;
  Record::Kernel kernel = nullptr;
  const auto end_span = [&] {
    if (kernel == nullptr) return;
    span.end = monotonic_nanoseconds();
    context.submission.trace(span);
  };
  for_each_record(program_, task, [&](Record& record) {
    if (record.run != kernel || kernel == call_host_function) {
      end_span();
      kernel = record.run;
      span.item = record.item;
      span.begin = monotonic_nanoseconds();
    }
    record.run(record, context);
  });
  end_span();
}

std::uint64_t Plan::held_bytes() const noexcept {
  std::uint64_t bytes = program_.tasks.size() * sizeof(Task) + program_.stages.size() * sizeof(Stage);
  for (const auto& stream : program_.streams) bytes += stream.size();
  return bytes + program_.scratch.bytes() + program_.thread_scratch_bytes * threads_.count();
}

}  // namespace sheaf::cpu
