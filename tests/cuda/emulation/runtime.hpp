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
#include "memory.hpp"
#include "streams.hpp"

namespace sheaf::emulation {

struct Event {
  int device;
  Position position;
};

struct Capture {
  cudaStream_t stream;
  int device;
  bool spoiled = false;
};

struct Runtime {
  Runtime();

  /// What stops a call before it starts: a missing driver or device, a fork, or the end of the process.
  [[nodiscard]] cudaError_t start();
  /// Blocks the caller, as a card would.
  [[nodiscard]] cudaError_t synchronise(Position position);
  [[nodiscard]] cudaError_t synchronise_device(int device);

  /// NVIDIA does not list the calls that are unsafe during a capture, so all that need a device count as such.
  [[nodiscard]] bool capture_forbids_calls() const { return capture && capture_mode != cudaStreamCaptureModeRelaxed; }
  /// Refuses a call that conflicts with the capture, which then fails too.
  [[nodiscard]] cudaError_t spoil_capture();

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

/// Runs `body(runtime)` as one of CUDA's functions that need a working device.
template <class Body>
cudaError_t device_call(Body body) {
  return driver_call([&](Runtime& state) -> cudaError_t {
    if (!std::exchange(Runtime::has_context, true)) ++state.counters.implicit_contexts;
    if (state.capture_forbids_calls()) return state.spoil_capture();
    return state.streams.error() != cudaSuccess ? state.streams.error() : body(state);
  });
}

/// Runs `body(runtime, stream)` likewise.
template <class Body>
cudaError_t stream_call(cudaStream_t handle, Body body) {
  return device_call([&](Runtime& state) -> cudaError_t {
    Stream* stream = state.find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    if (stream->device != Runtime::current_device) ++state.counters.foreign_stream_calls;
    return body(state, *stream);
  });
}

}  // namespace sheaf::emulation
