#include "runtime/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "sheaf/plugin/error.hpp"

namespace sheaf::cuda {
namespace {

enum class Phase { running, forked, exiting };

std::atomic<Phase> process_phase = Phase::running;

}  // namespace

// Exit handlers run in reverse order, so this one comes before those with which the runtime and the driver shut down.
void note_cuda_started() {
  static const bool watching = pthread_atfork(nullptr, nullptr, [] { process_phase = Phase::forked; }) == 0 &&
                               std::atexit([] { process_phase = Phase::exiting; }) == 0;
  if (!watching) throw std::bad_alloc();
}

bool process_may_call_cuda() noexcept { return process_phase == Phase::running; }

void check_process() {
  switch (process_phase) {
    case Phase::running:
      return;
    case Phase::forked:
      throw plugin::Error(ErrorCode::unavailable,
                          "this process was forked from one that had started CUDA, which a child cannot use; fork "
                          "before the backend is loaded, start the child with exec, or give it another backend");
    case Phase::exiting:
      throw plugin::Error(ErrorCode::unavailable,
                          "the process is exiting, and CUDA shuts down with it; finish the work before main returns");
  }
}

}  // namespace sheaf::cuda
