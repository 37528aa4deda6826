// The stream that holds all of a backend's work, and places in it. Callers of methods hold a Gpu::Scope.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <utility>

#include "runtime/device.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

class Event;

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
  void synchronize() const {
    settle();
    device_.check_alive();
  }

  /// Like `synchronize`, for destructors: it needs no scope, and leaves a failure for the next call to meet.
  void settle() const noexcept;

  /// Makes later work wait until the event, as it was last recorded, has passed.
  void follow(const Event& event) const;

  /// True while the application captures a graph that work in this stream would join, or spoil.
  [[nodiscard]] bool is_captured() const noexcept;
  /// Throws `unsupported` if so. A graph would repeat the work on memory that has long been put to other use.
  void refuse_capture() const;
  /// Makes the graph that is being captured own `held`.
  void give_to_capture(plugin::Submission::Hold held) const;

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
  friend class Stream;

  const Stream& stream_;
  cudaEvent_t handle_ = nullptr;
};

/// A stream for launches that run beside one in the main stream. One thread uses it at a time.
class SideStream {
 public:
  explicit SideStream(const Stream& main) : main_(main), side_(main.device(), std::nullopt) {}

  [[nodiscard]] const Stream& stream() const { return side_; }

  /// Its later work follows what the main stream has now.
  void fork() const {
    forked_.record();
    side_.follow(forked_);
  }

  /// The main stream's later work follows what this one has now.
  void join() const {
    joined_.record();
    main_.follow(joined_);
  }

 private:
  const Stream& main_;
  Stream side_;
  Event forked_{main_};
  Event joined_{side_};
};

}  // namespace sheaf::cuda
