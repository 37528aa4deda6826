#include "plan.hpp"

#include <utility>

namespace sheaf::cpu {

Plan::Plan(Program program, Threads& threads)
    : threads_(threads),
      program_(std::move(program)),
      thread_scratch_(threads.count(), program_.thread_scratch_bytes) {}

void Plan::run(const plugin::Submission& submission) {
  constexpr double cache_bytes = 2 << 20;  // about what a core's own caches hold
  const bool fits_cache = program_.operand_bytes <= cache_bytes * threads_.count();
  const Context context{threads_, submission, program_.scratch, thread_scratch_, fits_cache};
  for (const Stage& stage : program_.stages) {
    const auto run_tasks = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) run_task(program_.tasks[stage.first_task + i], context);
    };
    const auto count = static_cast<std::int64_t>(stage.task_count);
    stage.is_shared ? threads_.for_ranges(count, run_tasks) : run_tasks(0, count);
  }
}

void Plan::run_task(const Task& task, const Context& context) {
  std::byte* const stream = program_.streams[task.stream].data();
  for (std::byte* at = stream + task.begin; at != stream + task.end;) {
    Record& record = *std::launder(reinterpret_cast<Record*>(at));
    at += record.bytes;
    record.run(record, context);
  }
}

std::uint64_t Plan::held_bytes() const noexcept {
  std::uint64_t bytes = program_.tasks.size() * sizeof(Task) + program_.stages.size() * sizeof(Stage);
  for (const auto& stream : program_.streams) bytes += stream.size();
  return bytes + program_.scratch.bytes() + program_.thread_scratch_bytes * threads_.count();
}

}  // namespace sheaf::cpu
