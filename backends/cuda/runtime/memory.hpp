// Blocks of device memory and of pinned host memory. Nothing here needs a Gpu::Scope of the caller.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/stream.hpp"

namespace sheaf::cuda {

class Pool;

/// Owns a block that is aligned to 256 bytes, and not initialised. Work in the stream may still be using it when it is
/// destroyed: pooled memory is freed in the stream's order, and for any other the destructor waits.
class Memory {
 public:
  Memory() = default;
  Memory(Memory&& other) noexcept : block_(std::exchange(other.block_, {})) {}
  Memory& operator=(Memory other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Memory();

  /// From cudaMalloc. This, `pinned` and Pool::take throw `out_of_memory`.
  [[nodiscard]] static Memory direct(const Stream& stream, std::size_t bytes);
  /// Host memory that kernels reach at the same address. It is slow to get and to free.
  [[nodiscard]] static Memory pinned(const Stream& stream, std::size_t bytes);

  template <class T = std::byte>
  [[nodiscard]] T* data() const noexcept {
    return static_cast<T*>(block_.data);
  }
  [[nodiscard]] std::size_t size() const noexcept { return block_.size; }

  /// Makes the destructor give pooled memory back to the system.
  void bypass_pool() noexcept { block_.keep = false; }

 private:
  friend class Pool;

  enum class Source { direct, pinned, pool };

  struct Block {
    void* data = nullptr;
    std::size_t size = 0;
    Source source = Source::direct;
    const Stream* stream = nullptr;
    Pool* pool = nullptr;
    bool keep = true;
  };

  explicit Memory(const Block& block) : block_(block) {}

  Block block_;
};

/// A private stream-ordered pool, which must outlive its memory. On a card without pools, it gives direct memory and
/// keeps none. Thread-safe.
class Pool {
 public:
  Pool(const Stream& stream, std::uint64_t limit);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// The memory is for work that is put into the stream from now on. Does not wait for the device, unless the card
  /// is full: a failure leaves the pool empty.
  [[nodiscard]] Memory take(std::size_t bytes);

  /// What has been freed, and neither taken again nor given back. The driver's rounding does not count.
  [[nodiscard]] std::uint64_t kept() const noexcept { return kept_; }
  [[nodiscard]] std::uint64_t limit() const noexcept { return limit_; }

  /// To give memory back, both wait for the stream.
  void set_limit(std::uint64_t bytes) noexcept;
  void trim() noexcept { shrink_to(0); }

 private:
  friend class Memory;

  void give_back(const Memory::Block& block) noexcept;
  void free_in_stream(void* data) noexcept;
  void shrink_to(std::uint64_t bytes) noexcept;

  const Stream& stream_;
  cudaMemPool_t handle_ = nullptr;
  std::atomic<std::uint64_t> limit_ = 0;
  std::mutex mutex_;  // guards changes to what follows
  std::atomic<std::uint64_t> kept_ = 0;
  std::uint64_t taken_ = 0;
  std::vector<void*> unfreed_;  // given back during a capture, where a free would become a part of the graph
};

}  // namespace sheaf::cuda
