// A graph capture. There is one at a time, and it takes only launches and the waits between streams.
#include <utility>

#include "fault.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

cudaError_t describe_capture(cudaStream_t handle, cudaStreamCaptureStatus* status, cudaGraph_t* graph) {
  return capturable_call([&](Runtime& state) {
    const Stream* stream = state.find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    if (state.would_wait_for_capture(handle)) return cudaErrorStreamCaptureImplicit;
    *status = cudaStreamCaptureStatusNone;
    if (!state.captured_end(*stream)) return cudaSuccess;
    *status = state.capture->spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    if (graph) *graph = state.capture->graph;
    return cudaSuccess;
  });
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return stream_call(handle, [&](Runtime& state, Stream& stream) {
    if (mode == cudaStreamCaptureModeThreadLocal || state.capture)
      fault("only one global or relaxed capture is emulated");
    if (stream.handle != handle) return cudaErrorStreamCaptureUnsupported;  // a default stream
    state.capture = {handle, stream.device, mode, state.create_graph(), {{handle, {}}}};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return driver_call([&](Runtime& state) {
    if (!state.capture || state.capture->stream != handle) return cudaErrorIllegalState;
    const Capture ended = *std::exchange(state.capture, std::nullopt);
    const bool is_joined = state.graphs.at(ended.graph).ends_with(ended.ends.at(handle));
    *graph = is_joined && !ended.spoiled ? ended.graph : nullptr;
    if (*graph) return cudaSuccess;
    state.destroy_graph(ended.graph);
    return ended.spoiled ? cudaErrorStreamCaptureInvalidated : cudaErrorStreamCaptureUnjoined;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return describe_capture(handle, status, nullptr);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* /*id*/,
                                     cudaGraph_t* graph, const cudaGraphNode_t** /*dependencies*/,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** /*edges*/,
#endif
                                     std::size_t* /*dependency_count*/) {
  return describe_capture(handle, status, graph);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, Runtime::capture_mode);
  // Like the runtime's other functions, it may start a context for a thread that has none.
  return Runtime::has_context ? cudaSuccess : device_call([](Runtime&) { return cudaSuccess; });
}
