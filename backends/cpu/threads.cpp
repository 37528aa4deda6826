#include "threads.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <mutex>

namespace sheaf::cpu {
namespace {

/// Set in a child of a process that had started workers. The child has none of them, and may find their locks held.
std::atomic<bool> workers_lost = false;

void watch_for_fork() {
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { workers_lost = true; }); });
}

/// Asking oneTBB for more than its limit makes it print a warning.
int allowed_threads(int wanted) {
  if (wanted == 1 || workers_lost) return 1;
  const std::size_t limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(wanted, limit));
}

}  // namespace

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

int Threads::available() {
  if (workers_lost) return 1;
  // oneTBB reads the affinity only once, and the process may have narrowed it since.
  cpu_set_t allowed;
  const int at_first = tbb::info::default_concurrency();
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(at_first, CPU_COUNT(&allowed)) : at_first;
}

int Threads::place() { return std::max(tbb::this_task_arena::current_thread_index(), 0); }

Threads::Threads(int wanted) : count_(allowed_threads(wanted)), arena_(std::make_unique<Arena>(count_)) {}

Threads::~Threads() {
  if (!workers_lost) return;
  static std::atomic<Arena*> abandoned;  // destroying it could wait for a lost worker
  abandoned = arena_.release();
}

void Threads::isolate(const void* body, void (*call)(const void*)) {
  // A thread in no arena has no other tasks, and isolating it would allocate one.
  if (tbb::this_task_arena::current_thread_index() == tbb::task_arena::not_initialized) return call(body);
  tbb::this_task_arena::isolate([&] { call(body); });
}

void Threads::share(std::int64_t size, const void* body, void (*call)(const void*, std::int64_t, std::int64_t)) {
  if (workers_lost) return call(body, 0, size);
  watch_for_fork();
  // The workers take the caller's rounding and denormal modes, and ignore a cancelled task that the caller may be in.
  tbb::task_group_context context(tbb::task_group_context::isolated, tbb::task_group_context::fp_settings);
  const auto loop = [&] {
    using Range = tbb::blocked_range<std::int64_t>;
    tbb::parallel_for(
        Range(0, size), [&](const Range& range) { call(body, range.begin(), range.end()); }, context);
  };
  // `execute` lifts any isolation that its caller has, even in the same arena, so that must start inside it.
  arena_->execute([&] { ranges_in_turn_ == 0 ? loop() : tbb::this_task_arena::isolate(loop); });
}

}  // namespace sheaf::cpu
