#include "runtime/staging.hpp"

#include <algorithm>
#include <cstring>

namespace sheaf::cuda {
namespace {

/// Enough to hide the cost of a call. While the device copies one slot, the host copies another.
constexpr std::size_t slot_bytes = std::size_t{1} << 20U;
constexpr std::size_t upload_slot_count = 4;
constexpr std::size_t download_slot_count = 2;
constexpr std::size_t upload_alignment = 64;

bool is_pinned(const void* address) {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, address) == cudaSuccess && attributes.type == cudaMemoryTypeHost;
}

/// A copy that is longer than the slots has to wait for the stream anyway, so from or to pinned memory it need not pass
/// through them. False if nothing was copied.
bool copy_straight(const Stream& stream, void* to, const void* from, std::span<const std::byte> host) {
  if (host.size() <= upload_slot_count * slot_bytes || !is_pinned(&host.front()) || !is_pinned(&host.back())) {
    return false;
  }
  const cudaError_t status = cudaMemcpyAsync(to, from, host.size(), cudaMemcpyDefault, stream.handle());
  if (status == cudaErrorInvalidValue) {  // the two ends were pinned separately
    (void)cudaGetLastError();
    return false;
  }
  stream.device().check(status, "cudaMemcpyAsync");
  stream.synchronize();
  return true;
}

}  // namespace

PinnedStaging::PinnedStaging(const Stream& stream)
    : stream_(stream),
      pinned_(Memory::pinned(stream, (upload_slot_count + download_slot_count) * slot_bytes)),
      upload_slots_(slots(0, upload_slot_count)),
      download_slots_(slots(upload_slot_count, download_slot_count)) {}

std::vector<PinnedStaging::Slot> PinnedStaging::slots(std::size_t first, std::size_t count) const {
  std::vector<Slot> made;
  made.reserve(count);
  for (std::size_t i = first; i < first + count; ++i) made.push_back({pinned_.data() + i * slot_bytes, Event(stream_)});
  return made;
}

void PinnedStaging::upload(void* to, std::span<const std::byte> from) {
  const Gpu::Scope scope(stream_.device());
  stream_.refuse_capture();
  if (copy_straight(stream_, to, from.data(), from)) return;
  const std::scoped_lock lock(upload_mutex_);
  for (std::size_t done = 0; done < from.size();) {
    if (used_ == slot_bytes) take_next_upload_slot();
    const std::size_t bytes = std::min(from.size() - done, slot_bytes - used_);
    std::byte* staged = upload_slots_[current_].data + used_;
    std::memcpy(staged, &from[done], bytes);
    stream_.copy(static_cast<std::byte*>(to) + done, staged, bytes);
    used_ += (bytes + upload_alignment - 1) / upload_alignment * upload_alignment;
    done += bytes;
  }
}

void PinnedStaging::take_next_upload_slot() {
  upload_slots_[current_].done.record();
  const std::size_t next = (current_ + 1) % upload_slot_count;
  upload_slots_[next].done.synchronize();
  current_ = next;
  used_ = 0;
}

void PinnedStaging::download(std::span<std::byte> to, const void* from) {
  const Gpu::Scope scope(stream_.device());
  stream_.refuse_capture();
  if (copy_straight(stream_, to.data(), from, to)) return;
  const std::scoped_lock lock(download_mutex_);
  const auto slot_at = [&](std::size_t at) -> Slot& { return download_slots_[at / slot_bytes % download_slot_count]; };
  const auto bytes_at = [&](std::size_t at) { return std::min(slot_bytes, to.size() - at); };
  std::size_t asked = 0;
  for (std::size_t done = 0; done < to.size(); done += slot_bytes) {
    for (; asked < std::min(to.size(), done + download_slot_count * slot_bytes); asked += slot_bytes) {
      stream_.copy(slot_at(asked).data, static_cast<const std::byte*>(from) + asked, bytes_at(asked));
      slot_at(asked).done.record();
    }
    slot_at(done).done.synchronize();
    std::memcpy(&to[done], slot_at(done).data, bytes_at(done));
  }
}

}  // namespace sheaf::cuda
