#include "runtime.hpp"

#include <pthread.h>

#include <cstdlib>
#include <memory>

#include "handle.hpp"

namespace sheaf::emulation {
namespace {

void note_exit() {
  const std::scoped_lock lock(runtime().mutex);
  runtime().exiting = true;
}

void note_fork() {
  Runtime& state = runtime();
  std::construct_at(&state.mutex);  // a thread that the child lacks may have held it
  state.forked = state.started;
}

}  // namespace

thread_local bool Runtime::has_context = false;
thread_local int Runtime::current_device = 0;
thread_local cudaError_t Runtime::last_error = cudaSuccess;
thread_local cudaStreamCaptureMode Runtime::capture_mode = cudaStreamCaptureModeGlobal;

Runtime& runtime() {
  static Runtime& state = *new Runtime;
  return state;
}

Runtime::Runtime() { pthread_atfork(nullptr, nullptr, note_fork); }

cudaError_t Runtime::start() {
  if (exiting) return cudaErrorCudartUnloading;
  if (forked) return cudaErrorInitializationError;
  if (machine.driver_version / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  if (machine.devices == 0) return cudaErrorNoDevice;
  if (!started) {
    started = true;
    seed_thread_order(machine.seed);
    std::atexit(note_exit);
  }
  return cudaSuccess;
}

cudaError_t Runtime::synchronise(Position position) {
  ++counters.synchronisations;
  streams.finish(position);
  memory.shrink_pools();
  return streams.error();
}

cudaError_t Runtime::synchronise_device(int device) {
  streams.finish_device(device);
  return synchronise({});
}

cudaError_t Runtime::spoil_capture() {
  if (capture) capture->spoiled = true;
  return cudaErrorStreamCaptureUnsupported;
}

Nodes* Runtime::captured_end(const Stream& stream) {
  return capture && capture->ends.contains(stream.handle) ? &capture->ends[stream.handle] : nullptr;
}

bool Runtime::would_wait_for_capture(cudaStream_t handle) {
  return capture && (handle == nullptr || handle == cudaStreamLegacy) && find_stream(capture->stream)->blocking;
}

cudaGraph_t Runtime::create_graph() {
  ++counters.live_graphs;
  return graphs.try_emplace(new_handle<cudaGraph_t>()).first->first;
}

void Runtime::destroy_graph(cudaGraph_t graph) {
  --counters.live_graphs;
  graphs.erase(graph);
}

int Runtime::shared_memory_limit() const {
  switch (machine.capability) {
    case 80:
    case 87:
      return 163 << 10;
    case 90:
    case 100:
      return 227 << 10;
    default:
      return machine.capability < 80 ? 64 << 10 : 99 << 10;
  }
}

}  // namespace sheaf::emulation
