// A card in use. Every CUDA call is made inside a Gpu::Scope, and its status goes to `check`.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <optional>

#include "kernels/catalogue.hpp"
#include "runtime/cards.hpp"
#include "runtime/process.hpp"

struct CUctx_st;  // NOLINT(readability-identifier-naming): the driver's context

namespace sheaf::cuda {

/// Thread-safe.
class Gpu {
 public:
  /// Makes the device the calling thread's current one, and then puts back what was current, even if nothing was.
  ///
  /// It also relaxes the thread's capture mode. Otherwise, while any thread of the process captures a graph in the
  /// global mode, CUDA would refuse waits and allocations here, and spoil that graph.
  ///
  /// Scopes may nest. Open one before taking a lock: in a forked child, the lock's holder may not exist.
  class Scope {
   public:
    /// Throws if the device is dead, or if the process may not call CUDA.
    explicit Scope(const Gpu& device) : Scope(device.usable_context()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend class Gpu;
    explicit Scope(CUctx_st* context) noexcept;

    CUctx_st* previous_ = nullptr;
    CUctx_st* context_;
    cudaStreamCaptureMode capture_mode_ = cudaStreamCaptureModeRelaxed;  // swapped with the thread's
  };

  /// Loads the kernels. Throws `unavailable` if there is no such card, or if they cannot run on it.
  explicit Gpu(int number);

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] const Catalogue& kernels() const { return kernels_; }

  /// The number of the card that a stream is on, or nothing if the driver knows no such stream.
  [[nodiscard]] std::optional<int> card_of(cudaStream_t stream) const;

  /// Blocks until all work so far on the card has finished, in the application's streams too. It needs no scope, and
  /// leaves a failure for the next call to meet.
  void settle() const noexcept;

  /// Throws unless `status` is cudaSuccess. A sticky error leaves the device dead.
  void check(cudaError_t status, const char* call) const {
    if (status != cudaSuccess) refuse(status, call);
  }

  /// For the status of a wait. Any failure leaves the device dead, since nobody knows what has run.
  void note_wait(cudaError_t status) const noexcept {
    if (status != cudaSuccess) death_ = status;
  }

  /// The same, and then `check_alive`.
  void check_wait(cudaError_t status) const {
    note_wait(status);
    check_alive();
  }

  [[nodiscard]] bool dead() const noexcept { return death_ != cudaSuccess; }
  /// Throws `device_lost` if the device is dead.
  void check_alive() const;

  /// For what must not throw: calls `release` in a scope, even on a dead device, unless the process may not call CUDA.
  template <class Release>
  void clean_up(Release release) const noexcept {
    if (!process_may_call_cuda()) return;
    const Scope scope(context_);
    release();
  }

 private:
  [[nodiscard]] CUctx_st* usable_context() const;
  [[noreturn]] void refuse(cudaError_t status, const char* call) const;

  Card card_;
  Catalogue kernels_;
  CUctx_st* context_;  // the card's primary context, which the application shares
  mutable std::atomic<cudaError_t> death_ = cudaSuccess;
};

}  // namespace sheaf::cuda
