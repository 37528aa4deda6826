#include <utility>

#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

struct ErrorText {
  const char* name;
  const char* description;
};

ErrorText text_of(cudaError_t error) {
#define ERROR_TEXT(code, description) \
  case code:                          \
    return { #code, description }
  switch (error) {
    ERROR_TEXT(cudaSuccess, "no error");
    ERROR_TEXT(cudaErrorInvalidValue, "invalid argument");
    ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory");
    ERROR_TEXT(cudaErrorInitializationError, "initialization error");
    ERROR_TEXT(cudaErrorCudartUnloading, "driver shutting down");
    ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument");
    ERROR_TEXT(cudaErrorInvalidPitchValue, "invalid pitch argument");
    ERROR_TEXT(cudaErrorInvalidSymbol, "invalid device symbol");
    ERROR_TEXT(cudaErrorInsufficientDriver, "the driver is older than the runtime");
    ERROR_TEXT(cudaErrorNoDevice, "no device");
    ERROR_TEXT(cudaErrorInvalidDevice, "invalid device ordinal");
    ERROR_TEXT(cudaErrorNoKernelImageForDevice, "no kernel image for the device");
    ERROR_TEXT(cudaErrorUnsupportedPtxVersion, "the PTX is newer than the driver");
    ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle");
    ERROR_TEXT(cudaErrorNotReady, "device not ready");
    ERROR_TEXT(cudaErrorIllegalAddress, "illegal memory access");
    ERROR_TEXT(cudaErrorLaunchFailure, "launch failure");
    ERROR_TEXT(cudaErrorNotPermitted, "operation not permitted");
    ERROR_TEXT(cudaErrorNotSupported, "operation not supported");
    ERROR_TEXT(cudaErrorStreamCaptureImplicit, "operation would make the legacy stream depend on a capture");
    ERROR_TEXT(cudaErrorStreamCaptureInvalidated, "operation failed due to an earlier error during a capture");
    ERROR_TEXT(cudaErrorStreamCaptureUnsupported, "operation not permitted during a capture");
    default:
      return {"cudaErrorUnknown", "an error that the emulation has no text for"};
  }
#undef ERROR_TEXT
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

cudaError_t cudaPeekAtLastError() {
  return driver_call([](Runtime& state) {
    return state.streams.error() != cudaSuccess ? state.streams.error() : Runtime::last_error;
  });
}

cudaError_t cudaGetLastError() {
  cudaPeekAtLastError();
  return std::exchange(Runtime::last_error, cudaSuccess);
}
