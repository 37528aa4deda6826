#include "runtime/memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <new>

#include "sheaf/plugin/error.hpp"

namespace sheaf::cuda {
namespace {

/// Calls `allocate(&data, size)`. Null if there is no room. More than `capacity` is never asked of the driver, which
/// could take all that there is before it gave up.
template <class Allocate>
void* try_allocating(const Gpu& device, std::size_t bytes, std::size_t capacity, const char* call, Allocate allocate) {
  if (bytes > capacity) return nullptr;
  void* data = nullptr;
  const cudaError_t status = allocate(&data, std::max<std::size_t>(bytes, 1));  // an empty block would have no address
  // The size is the only value that can be invalid, and the system's refusal to pin pages has a code of its own.
  if (status == cudaErrorMemoryAllocation || status == cudaErrorInvalidValue || status == cudaErrorOperatingSystem) {
    (void)cudaGetLastError();
    return nullptr;
  }
  device.check(status, call);
  return data;
}

template <class Allocate>
void* allocate_on_card(const Gpu& device, std::size_t bytes, const char* call, Allocate allocate) {
  const Gpu::Scope scope(device);
  if (void* data = try_allocating(device, bytes, device.card().memory_bytes, call, allocate)) return data;
  std::size_t free = 0;
  std::size_t total = 0;
  device.check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  throw plugin::Error(ErrorCode::out_of_memory,
                      fmt::format("device {} has no room for {} bytes, with {} of its {} free; free some buffers",
                                  device.card().number, bytes, free, total));
}

std::size_t host_memory_bytes() {
  static const std::size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

}  // namespace

Memory Memory::direct(const Stream& stream, std::size_t bytes) {
  void* data = allocate_on_card(stream.device(), bytes, "cudaMalloc",
                                [](void** out, std::size_t size) { return cudaMalloc(out, size); });
  return Memory({.data = data, .size = bytes, .source = Source::direct, .stream = &stream});
}

Memory Memory::pinned(const Stream& stream, std::size_t bytes) {
  const Gpu::Scope scope(stream.device());
  void* data =
      try_allocating(stream.device(), bytes, host_memory_bytes(), "cudaHostAlloc", [](void** out, std::size_t size) {
        return cudaHostAlloc(out, size, cudaHostAllocMapped | cudaHostAllocPortable);
      });
  if (data == nullptr) {
    throw plugin::Error(ErrorCode::out_of_memory,
                        fmt::format("the host cannot pin {} more bytes; free some `heap` buffers", bytes));
  }
  return Memory({.data = data, .size = bytes, .source = Source::pinned, .stream = &stream});
}

Memory::~Memory() {
  if (block_.data == nullptr) return;
  block_.stream->device().clean_up([&] {
    if (block_.source == Source::pool) return block_.pool->give_back(block_);
    block_.stream->settle();
    (void)(block_.source == Source::pinned ? cudaFreeHost(block_.data) : cudaFree(block_.data));
  });
}

Pool::Pool(const Stream& stream, std::uint64_t limit) : stream_(stream) {
  const Gpu& device = stream.device();
  if (!device.card().has_pools) return;
  const Gpu::Scope scope(device);
  cudaMemPoolProps wanted{};
  wanted.allocType = cudaMemAllocationTypePinned;
  wanted.location.type = cudaMemLocationTypeDevice;
  wanted.location.id = device.card().number;
  device.check(cudaMemPoolCreate(&handle_, &wanted), "cudaMemPoolCreate");

  // The driver would otherwise empty the pool at each synchronisation. Its threshold counts live memory too, so the
  // limit is kept here.
  std::uint64_t never = std::numeric_limits<std::uint64_t>::max();
  const cudaError_t status = cudaMemPoolSetAttribute(handle_, cudaMemPoolAttrReleaseThreshold, &never);
  if (status != cudaSuccess) (void)cudaMemPoolDestroy(handle_);
  device.check(status, "cudaMemPoolSetAttribute");
  limit_ = limit;
}

Pool::~Pool() {
  if (handle_ == nullptr) return;
  stream_.device().clean_up([&] {
    free_in_stream(nullptr);
    stream_.settle();
    for (void* waiting : unfreed_) (void)cudaFree(waiting);
    (void)cudaMemPoolDestroy(handle_);
  });
}

Memory Pool::take(std::size_t bytes) {
  if (handle_ == nullptr) return Memory::direct(stream_, bytes);
  void* data = allocate_on_card(stream_.device(), bytes, "cudaMallocFromPoolAsync", [&](void** out, std::size_t size) {
    stream_.refuse_capture();
    const cudaError_t status = cudaMallocFromPoolAsync(out, size, handle_, stream_.handle());
    // The pool keeps what it took of the card before it gave up, which can be all that was free.
    if (status == cudaErrorMemoryAllocation) trim();
    return status;
  });
  const std::scoped_lock lock(mutex_);
  taken_ += bytes;
  kept_ -= std::min<std::uint64_t>(kept_, bytes);
  return Memory({.data = data, .size = bytes, .source = Memory::Source::pool, .stream = &stream_, .pool = this});
}

/// Frees `data`, unless it is null, and whatever had to wait for a capture to end.
void Pool::free_in_stream(void* data) noexcept {
  const std::scoped_lock lock(mutex_);
  if (stream_.is_captured()) {
    try {
      if (data != nullptr) unfreed_.push_back(data);
    } catch (const std::bad_alloc&) {  // The block stays in the pool.
    }
    return;
  }
  for (void* waiting : std::exchange(unfreed_, {})) (void)cudaFreeAsync(waiting, stream_.handle());
  if (data != nullptr) (void)cudaFreeAsync(data, stream_.handle());
}

void Pool::give_back(const Memory::Block& block) noexcept {
  free_in_stream(block.data);
  std::unique_lock lock(mutex_);
  taken_ -= block.size;
  const std::uint64_t before = kept_.fetch_add(block.size);
  lock.unlock();
  if (block.size == 0) return;
  if (!block.keep || block.size > limit_) return shrink_to(before);
  // Going well below the limit saves the next free from waiting for the stream too.
  if (before + block.size > limit_) shrink_to(std::max<std::uint64_t>(limit_ / 2, block.size));
}

void Pool::set_limit(std::uint64_t bytes) noexcept {
  if (handle_ == nullptr) return;
  limit_ = bytes;
  if (kept_ > bytes) shrink_to(bytes);
}

void Pool::shrink_to(std::uint64_t bytes) noexcept {
  if (handle_ == nullptr) return;
  stream_.device().clean_up([&] {
    free_in_stream(nullptr);
    stream_.settle();  // the driver holds on to memory until the host has seen its free finish
    const std::scoped_lock lock(mutex_);
    (void)cudaMemPoolTrimTo(handle_, bytes == 0 ? 0 : taken_ + bytes);
    kept_ = std::min<std::uint64_t>(kept_, bytes);
  });
}

}  // namespace sheaf::cuda
