// A graph capture, as far as it bears on the calls around it. There is one at a time, in the global mode. It records no
// work, and gives a null graph.
#include <utility>

#include "fault.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return stream_call(handle, [&](Runtime& state, Stream& stream) {
    if (mode != cudaStreamCaptureModeGlobal || state.capture) fault("only one global capture at a time is emulated");
    state.capture = {.stream = handle, .device = stream.device};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return driver_call([&](Runtime& state) {
    if (!state.capture || state.capture->stream != handle) return cudaErrorIllegalState;
    const bool spoiled = state.capture->spoiled;
    state.capture.reset();
    *graph = nullptr;
    return spoiled ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, Runtime::capture_mode);
  // Like the runtime's other functions, it may start a context for a thread that has none.
  return Runtime::has_context ? cudaSuccess : device_call([](Runtime&) { return cudaSuccess; });
}
