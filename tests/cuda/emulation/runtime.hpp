// The state behind the runtime's functions, and the way into it.
#pragma once

// The toolkit declares each function, so a wrong signature does not compile.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "controls.hpp"
#include "graph.hpp"
#include "memory.hpp"
#include "streams.hpp"

namespace sheaf::emulation {

struct Event {
  int device;
  Position position;
  cudaGraph_t captured_in = nullptr;  ///< If it was last recorded in a capture. It then stands for `nodes`.
  Nodes nodes{};
};

struct Runtime {
  Runtime();

  /// What stops a call before it starts: a missing driver or device, a fork, or the end of the process.
  [[nodiscard]] cudaError_t start();
  /// Blocks the caller, as a card would.
  [[nodiscard]] cudaError_t synchronise(Position position);
  [[nodiscard]] cudaError_t synchronise_device(int device);

  /// NVIDIA does not list the calls that are unsafe during a capture, so all count as such that a capture does not
  /// need.
  [[nodiscard]] bool capture_forbids_calls() const {
    return capture && capture->mode != cudaStreamCaptureModeRelaxed && capture_mode != cudaStreamCaptureModeRelaxed;
  }
  /// Null unless the stream is being captured.
  [[nodiscard]] Nodes* captured_end(const Stream& stream);
  /// True for the default stream, while one that takes turns with it is being captured.
  [[nodiscard]] bool would_wait_for_capture(cudaStream_t handle);
  /// Refuses a call that conflicts with the capture, which then fails too.
  [[nodiscard]] cudaError_t spoil_capture();

  [[nodiscard]] cudaGraph_t create_graph();
  void destroy_graph(cudaGraph_t graph);

  /// Checks a launch, and copies its arguments.
  [[nodiscard]] cudaError_t describe_launch(const cudaKernelNodeParams& call, command::Launch& launch);
  void issue_launch(Stream& stream, const command::Launch& launch);

  [[nodiscard]] Stream* find_stream(cudaStream_t handle) { return streams.find(handle, current_device); }
  [[nodiscard]] bool has_device(int device) const { return device >= 0 && device < machine.devices; }
  /// The most dynamic shared memory that a kernel can ask for.
  [[nodiscard]] int shared_memory_limit() const;

  static thread_local bool has_context;
  static thread_local int current_device;
  static thread_local cudaError_t last_error;
  static thread_local cudaStreamCaptureMode capture_mode;

  std::mutex mutex;
  Machine machine = default_machine();
  Counters counters;
  Memory memory{machine, counters};
  Streams streams{machine, counters, memory};
  std::map<cudaEvent_t, Event> events;
  std::map<std::pair<int, const void*>, int> shared_memory_asked;  ///< by device and kernel
  std::map<const void*, Kernel> kernels;                           ///< by address
  std::map<cudaGraph_t, Graph> graphs;
  std::map<cudaGraphExec_t, GraphExec> graph_execs;
  std::map<cudaUserObject_t, std::shared_ptr<void>> user_objects;
  std::optional<Capture> capture;
  int launches_until_crash = 0;
  bool started = false;
  bool forked = false;
  bool exiting = false;
};

/// It is never destroyed.
[[nodiscard]] Runtime& runtime();

/// Runs `body(runtime)` as one of CUDA's functions that work even after a sticky error.
template <class Body>
cudaError_t driver_call(Body body) {
  if (Streams::in_host_function()) return Runtime::last_error = cudaErrorNotPermitted;
  Runtime& state = runtime();
  const std::scoped_lock lock(state.mutex);
  ++state.counters.calls;
  cudaError_t result = state.start();
  if (result == cudaSuccess) result = body(state);
  if (result != cudaSuccess && result != cudaErrorNotReady) Runtime::last_error = result;
  return result;
}

/// Runs `body(runtime)` as one of CUDA's functions that need a working device, and that a capture allows.
template <class Body>
cudaError_t capturable_call(Body body) {
  return driver_call([&](Runtime& state) -> cudaError_t {
    if (!std::exchange(Runtime::has_context, true)) ++state.counters.implicit_contexts;
    return state.streams.error() != cudaSuccess ? state.streams.error() : body(state);
  });
}

/// The same, for one that a capture allows only in the relaxed mode.
template <class Body>
cudaError_t device_call(Body body) {
  return capturable_call([&](Runtime& state) -> cudaError_t {
    return state.capture_forbids_calls() ? state.spoil_capture() : body(state);
  });
}

/// Runs `body(runtime, stream)` likewise. On a stream that is being captured, it spoils the capture.
template <class Body>
cudaError_t stream_call(cudaStream_t handle, Body body) {
  return device_call([&](Runtime& state) -> cudaError_t {
    Stream* stream = state.find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    if (state.captured_end(*stream) || state.would_wait_for_capture(handle)) return state.spoil_capture();
    if (stream->device != Runtime::current_device) ++state.counters.foreign_stream_calls;
    return body(state, *stream);
  });
}

}  // namespace sheaf::emulation
