// Streams and events.
#include "handle.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

template <class Body>
cudaError_t event_call(cudaEvent_t handle, Body body) {
  return device_call([&](Runtime& state) -> cudaError_t {
    const auto found = state.events.find(handle);
    return found != state.events.end() ? body(state, found->second) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t query(Runtime& state, Position position) {
  return state.streams.poll(position) ? state.streams.error() : cudaErrorNotReady;
}

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return device_call([&](Runtime& state) {
    *handle = state.streams.create(Runtime::current_device, (flags & cudaStreamNonBlocking) == 0).handle;
    ++state.counters.live_streams;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return stream_call(handle, [&](Runtime& state, Stream& stream) {
    if (stream.handle != handle) return cudaErrorInvalidResourceHandle;  // a default stream
    state.streams.destroy(stream);
    --state.counters.live_streams;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return stream_call(handle,
                     [](Runtime& state, Stream& stream) { return state.synchronise(state.streams.mark(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return stream_call(handle, [](Runtime& state, Stream& stream) { return query(state, stream.end()); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event_handle, unsigned /*flags*/) {
  return event_call(event_handle, [&](Runtime& state, Event& event) {
    Stream* stream = state.find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    state.streams.issue(*stream, command::Wait{event.position});
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return stream_call(handle, [&](Runtime& state, Stream& stream) {
    state.streams.issue(stream, command::CallHost{function, data});
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned /*flags*/) {
  return device_call([&](Runtime& state) {
    *handle = new_handle<cudaEvent_t>();
    state.events[*handle] = {Runtime::current_device, {}};
    ++state.counters.live_events;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) { return cudaEventCreateWithFlags(handle, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return event_call(handle, [&](Runtime& state, Event&) {
    state.events.erase(handle);
    --state.counters.live_events;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream_handle) {
  return event_call(handle, [&](Runtime& state, Event& event) {
    Stream* stream = state.find_stream(stream_handle);
    if (!stream || stream->device != event.device) return cudaErrorInvalidResourceHandle;
    event.position = state.streams.mark(*stream);
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return event_call(handle, [](Runtime& state, Event& event) { return state.synchronise(event.position); });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return event_call(handle, [](Runtime& state, Event& event) { return query(state, event.position); });
}
