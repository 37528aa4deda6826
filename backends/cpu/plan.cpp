#include "plan.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "kernels/host/host_function.hpp"

namespace sheaf::cpu {
namespace {

template <class Visit>
void for_each_record(std::span<std::byte> records, const Visit& visit) {
  for (std::byte* at = records.data(); at != records.data() + records.size();) {
    Record& record = *std::launder(reinterpret_cast<Record*>(at));
    at += record.bytes;
    visit(record);
  }
}

/// A few KB are copied at a time, and moved while they are in the cache.
plugin::FlatArray<std::byte> moved_records(const plugin::FlatArray<std::byte>& from, const RecordMoves& moves,
                                           Mover to) {
  constexpr std::size_t stretch = 8 << 10;
  plugin::FlatArray<std::byte> records;
  records.make_room(from.size());
  const auto copy_past = [&](std::size_t end) {
    if (end <= records.size()) return;
    const std::size_t done = records.size();
    const std::size_t count = std::min(end + stretch, from.size()) - done;
    std::copy_n(&from[done], count, records.extend(count));
  };
  for (std::size_t at = 0; at < from.size();) {
    copy_past(at + sizeof(Record));
    Record& record = *std::launder(reinterpret_cast<Record*>(&records[at]));
    copy_past(at += record.bytes);
    moves.find(record.run)(record, to);
  }
  return records;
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
  std::size_t streamed = 0;
  for (const Stage& stage : program_.stages) {
    const auto run_tasks = [&](std::int64_t begin, std::int64_t end) {
      for (const Task& task : std::span(program_.tasks).subspan(stage.first_task + begin, end - begin)) {
        run_records({program_.streams[task.stream].data() + task.begin, task.end - task.begin}, stage, stage.is_shared,
                    context);
      }
    };
    const auto count = static_cast<std::int64_t>(stage.task_count);
    stage.is_shared ? threads_.for_ranges(count, run_tasks) : run_tasks(0, count);
    for (; streamed < stage.streamed_end; ++streamed) {
      program_.streamed[streamed]->run(threads_, program_.thread_buffers, [&](std::span<std::byte> records) {
        run_records(records, stage, true, context);
      });
    }
  }
}

void Plan::run_records(std::span<std::byte> records, const Stage& stage, bool is_shared, const Context& context) {
  if (context.submission.is_traced()) return trace_records(records, stage, is_shared, context);
  for_each_record(records, [&](Record& record) { record.run(record, context); });
}

/// Neighbouring records of one kernel make one span, so that reading the clock does not slow small ones. Host ops all
/// have one kernel, so each of their items is a span.
void Plan::trace_records(std::span<std::byte> records, const Stage& stage, bool is_shared, const Context& context) {
  sheaf_span span{};
  span.level = static_cast<std::uint32_t>(&stage - program_.stages.data());
  span.thread = is_shared ? std::min(Threads::place(), threads_.count() - 1) : 0;
  Record::Kernel kernel = nullptr;
  const auto end_span = [&] {
    if (kernel == nullptr) return;
    span.end = monotonic_nanoseconds();
    context.submission.trace(span);
  };
  for_each_record(records, [&](Record& record) {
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

std::unique_ptr<plugin::Plan> Plan::moved(std::span<const sheaf_move> moves) const {
  if (!program_.moves.is_complete() || !program_.streamed.empty()) return nullptr;
  Program program;
  for (const auto& stream : program_.streams)
    program.streams.push_back(moved_records(stream, program_.moves, Mover(moves)));
  program.tasks = program_.tasks;
  program.stages = program_.stages;
  program.moves = program_.moves;
  program.thread_scratch_bytes = program_.thread_scratch_bytes;
  program.operand_bytes = program_.operand_bytes;
  return std::make_unique<Plan>(std::move(program), threads_);
}

std::uint64_t Plan::held_bytes() const noexcept {
  std::uint64_t bytes = program_.tasks.size() * sizeof(Task) + program_.stages.size() * sizeof(Stage);
  for (const auto& stream : program_.streams) bytes += stream.size();
  return bytes + program_.scratch.bytes() + program_.thread_scratch_bytes * threads_.count();
}

}  // namespace sheaf::cpu
