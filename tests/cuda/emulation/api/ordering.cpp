// Streams and events.
#include "handle.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

template <class Body>
cudaError_t event_call(cudaEvent_t handle, Body body) {
  return capturable_call([&](Runtime& state) -> cudaError_t {
    const auto found = state.events.find(handle);
    return found != state.events.end() ? body(state, found->second) : cudaErrorInvalidResourceHandle;
  });
}

/// For a call that asks whether the event has passed.
template <class Body>
cudaError_t event_query(cudaEvent_t handle, Body body) {
  return event_call(handle, [&](Runtime& state, Event& event) -> cudaError_t {
    if (state.capture_forbids_calls()) return state.spoil_capture();
    return event.captured_in ? cudaErrorCapturedEvent : body(state, event);
  });
}

/// A stream joins a capture by waiting for one of its events, and can then wait for no others.
cudaError_t wait_in_capture(Runtime& state, const Stream& stream, const Event& event) {
  if (!state.capture || event.captured_in != state.capture->graph) {
    (void)state.spoil_capture();
    return cudaErrorStreamCaptureIsolation;
  }
  Nodes& end = state.capture->ends[stream.handle];
  end.insert(end.end(), event.nodes.begin(), event.nodes.end());
  return cudaSuccess;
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
    if (event.captured_in || state.captured_end(*stream)) return wait_in_capture(state, *stream, event);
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
    if (state.would_wait_for_capture(stream_handle)) return state.spoil_capture();
    const Nodes* end = state.captured_end(*stream);
    event =
        end ? Event{event.device, {}, state.capture->graph, *end} : Event{event.device, state.streams.mark(*stream)};
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return event_query(handle, [](Runtime& state, Event& event) { return state.synchronise(event.position); });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return event_query(handle, [](Runtime& state, Event& event) { return query(state, event.position); });
}
