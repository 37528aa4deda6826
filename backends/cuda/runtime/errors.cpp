#include "runtime/errors.hpp"

#include <fmt/format.h>

namespace sheaf::cuda {
namespace {

ErrorCode code_of(cudaError_t status) {
  switch (status) {
    case cudaErrorMemoryAllocation:
      return ErrorCode::out_of_memory;
    case cudaErrorNotSupported:
    case cudaErrorStreamCaptureImplicit:
    case cudaErrorStreamCaptureInvalidated:
    case cudaErrorStreamCaptureUnsupported:
      return ErrorCode::unsupported;
    case cudaErrorCudartUnloading:
    case cudaErrorDevicesUnavailable:
    case cudaErrorInitializationError:
      return ErrorCode::unavailable;
    default:
      return ErrorCode::internal;
  }
}

}  // namespace

std::string describe(cudaError_t status) {
  return fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
}

bool is_sticky(cudaError_t status) noexcept {
  switch (status) {
    case cudaErrorAssert:
    case cudaErrorContextIsDestroyed:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorMpsClientTerminated:
    case cudaErrorNvlinkUncorrectable:
#if CUDART_VERSION >= 12080
    case cudaErrorContained:
    case cudaErrorTensorMemoryLeak:
#endif
      return true;
    default:
      return false;
  }
}

plugin::Error error_of(cudaError_t status, const char* call) {
  if (is_sticky(status)) return death_by(status);
  return {code_of(status), fmt::format("{}: {}", call, describe(status))};
}

plugin::Error death_by(cudaError_t status) {
  const bool sticky = is_sticky(status);
  const char* cause = sticky ? "its device has failed" : "a wait for its device has failed";
  const char* remedy = sticky ? "only a new process can use the device again" : "it must be dropped and loaded again";
  return {ErrorCode::device_lost,
          fmt::format("the backend is dead, as {}: {}; the contents of its buffers are lost, and {}", cause,
                      describe(status), remedy)};
}

}  // namespace sheaf::cuda
