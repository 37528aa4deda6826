#include "runtime/stream.hpp"

#include <fmt/format.h>

#include <new>
#include <tuple>

#include "sheaf/plugin/error.hpp"

namespace sheaf::cuda {
namespace {

void check_borrowed(const Gpu& device, cudaStream_t stream) {
  const std::optional<int> number = device.card_of(stream);
  if (!number) {
    throw plugin::Error(ErrorCode::invalid_argument,
                        "the option stream is no stream that the driver knows; use the value of a cudaStream_t that "
                        "has not been destroyed");
  }
  if (*number != device.card().number) {
    throw plugin::Error(ErrorCode::invalid_argument,
                        fmt::format("the option stream is a stream of device {}, and the backend is on device {}; "
                                    "choose the stream's device",
                                    *number, device.card().number));
  }
}

}  // namespace

Stream::Stream(const Gpu& device, std::optional<cudaStream_t> borrowed)
    : device_(device), handle_(borrowed.value_or(nullptr)), owned_(!borrowed) {
  const Gpu::Scope scope(device);
  if (owned_) {
    device.check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  } else {
    check_borrowed(device, handle_);
  }
}

Stream::~Stream() {
  settle();
  if (owned_) device_.clean_up([&] { (void)cudaStreamDestroy(handle_); });
}

void Stream::copy(void* to, const void* from, std::size_t bytes) const {
  refuse_capture();
  if (bytes != 0) device_.check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_), "cudaMemcpyAsync");
}

void Stream::zero(void* to, std::size_t bytes) const {
  refuse_capture();
  if (bytes != 0) device_.check(cudaMemsetAsync(to, 0, bytes, handle_), "cudaMemsetAsync");
}

// Nobody can wait for a stream that is being captured. Its earlier work is among all that the card has.
void Stream::settle() const noexcept {
  device_.clean_up([&] { is_captured() ? device_.settle() : device_.note_wait(cudaStreamSynchronize(handle_)); });
}

void Stream::follow(const Event& event) const {
  device_.check(cudaStreamWaitEvent(handle_, event.handle_, 0), "cudaStreamWaitEvent");
}

bool Stream::is_captured() const noexcept {
  cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(handle_, &state);
  if (status == cudaSuccess) return state != cudaStreamCaptureStatusNone;
  (void)cudaGetLastError();
  return status == cudaErrorStreamCaptureImplicit;  // this is the default stream, and one that waits for it is captured
}

void Stream::refuse_capture() const {
  if (!is_captured()) return;
  throw plugin::Error(ErrorCode::unsupported,
                      "the backend's stream is being captured, and a graph can take only the runs of prepared plans; "
                      "allocate, copy and prepare before the capture begins");
}

void Stream::give_to_capture(plugin::Submission::Hold held) const {
  cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  device_.check(cudaStreamGetCaptureInfo(handle_, &state, nullptr, &graph), "cudaStreamGetCaptureInfo");
  if (state != cudaStreamCaptureStatusActive) device_.check(cudaErrorStreamCaptureInvalidated, "capturing a plan");
  if (held == nullptr) throw std::bad_alloc();

  cudaUserObject_t object = nullptr;
  device_.check(cudaUserObjectCreate(&object, held.get(), held.get_deleter(), 1, cudaUserObjectNoDestructorSync),
                "cudaUserObjectCreate");
  std::ignore = held.release();
  const cudaError_t status = cudaGraphRetainUserObject(graph, object, 1, 0);
  (void)cudaUserObjectRelease(object, 1);
  device_.check(status, "cudaGraphRetainUserObject");
}

Event::Event(const Stream& stream) : stream_(stream) {
  const Gpu::Scope scope(stream.device());
  stream.device().check(cudaEventCreateWithFlags(&handle_, cudaEventDisableTiming), "cudaEventCreateWithFlags");
}

Event::~Event() {
  if (handle_ != nullptr) stream_.device().clean_up([&] { (void)cudaEventDestroy(handle_); });
}

bool Event::passed() const noexcept {
  const cudaError_t status = cudaEventQuery(handle_);
  if (status != cudaErrorNotReady) stream_.device().note_wait(status);
  return status == cudaSuccess;
}

}  // namespace sheaf::cuda
