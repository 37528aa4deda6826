// The stream that holds all of a backend's work, and places in it. Callers of methods hold a Gpu::Scope.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <utility>

#include "runtime/device.hpp"

namespace sheaf::cuda {

/// Thread-safe.
class Stream {
 public:
  /// Uses the application's stream, which stays its owner's, or else makes one.
  Stream(const Gpu& device, std::optional<cudaStream_t> borrowed);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] const Gpu& device() const { return device_; }
  [[nodiscard]] cudaStream_t handle() const { return handle_; }

  /// Both only queue the work. The memory is the device's, or pinned, and the ranges do not overlap.
  void copy(void* to, const void* from, std::size_t bytes) const;
  void zero(void* to, std::size_t bytes) const;

  /// Blocks until all work so far has finished.
  void synchronize() const { device_.check_wait(cudaStreamSynchronize(handle_)); }

  /// Like `synchronize`, for destructors: it needs no scope, and leaves a failure for the next call to meet.
  void settle() const noexcept;

 private:
  const Gpu& device_;
  cudaStream_t handle_;
  bool owned_;
};

/// A place in a stream. Until it is first recorded, it counts as passed.
class Event {
 public:
  explicit Event(const Stream& stream);
  Event(Event&& other) noexcept : stream_(other.stream_), handle_(std::exchange(other.handle_, nullptr)) {}
  Event& operator=(Event&&) = delete;
  ~Event();

  /// Moves it to the stream's end.
  void record() const { stream_.device().check(cudaEventRecord(handle_, stream_.handle()), "cudaEventRecord"); }

  void synchronize() const { stream_.device().check_wait(cudaEventSynchronize(handle_)); }

  /// A failure leaves the device dead, and gives false.
  [[nodiscard]] bool passed() const noexcept;

 private:
  const Stream& stream_;
  cudaEvent_t handle_ = nullptr;
};

}  // namespace sheaf::cuda
