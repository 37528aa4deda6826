#include "allocation.hpp"

#include <utility>

#include "fail.hpp"
#include "host_ops/reentry.hpp"

namespace sheaf::detail {

Allocation::Allocation(std::shared_ptr<Device> device, sheaf_memory memory)
    : device_(std::move(device)), memory_(memory) {}

Allocation::Allocation(Allocation&& other) noexcept
    : device_(std::move(other.device_)),
      owner_(std::move(other.owner_)),
      whole_(std::move(other.whole_)),
      memory_(other.memory_),
      start_(other.start_),
      counted_bytes_(other.counted_bytes_),
      adopted_(other.adopted_),
      in_a_copy_(other.in_a_copy_.load()),
      persistent_(other.persistent()) {}

Allocation::~Allocation() {
  if (whole_ && persistent_) whole_->set_persistent(true);
  if (!device_ || whole_) return;
  if (const InHostFunction* inside = InHostFunction::current()) {
    inside->leftovers().add(std::make_shared<Allocation>(std::move(*this)));
    return;
  }
  try {
    // The plugin can put off freeing its own memory until a copy has finished, but not an owner's.
    if (adopted_ && in_a_copy_) device_->wait(SHEAF_ALL_WORK);
  } catch (const std::exception&) {  // even a wait that fails is done with its work
  }
  device_->free(memory_.buffer, /*may_pool=*/!persistent_);
  if (counted_bytes_ != 0) device_->account().release(counted_bytes_);
  // The pool rounds sizes up, so it may have gained more than the live bytes have lost.
  device_->trim_to_memory_limit();
}

template <class Make>
Allocation Allocation::counted(Device& device, std::uint64_t bytes, Make make) {
  MemoryAccount& account = device.account();
  if (!account.reserve(bytes)) {
    fail(ErrorCode::out_of_memory,
         "backend {} could not allocate {} bytes: {} are live, and its memory limit is {}; free some buffers, or raise "
         "the limit",
         device.name(), bytes, account.live(), account.limit());
  }
  try {
    Allocation allocation = make();
    account.commit(bytes);
    allocation.counted_bytes_ = bytes;
    // Not before, as the pool may hold just what was asked for.
    device.trim_to_memory_limit();
    return allocation;
  } catch (...) {
    account.cancel(bytes);
    throw;
  }
}

Allocation Allocation::allocate(const std::shared_ptr<Device>& device, std::uint64_t bytes, bool zeroed,
                                std::optional<AllocationMode> mode) {
  const AllocationMode chosen = mode ? checked_mode(*mode) : device->default_mode();
  return counted(*device, bytes, [&] { return Allocation(device, device->allocate(bytes, zeroed, chosen)); });
}

Allocation Allocation::adopt(const std::shared_ptr<Device>& device, std::uint64_t address, std::uint64_t bytes,
                             std::shared_ptr<const void> owner) {
  Allocation allocation(device, device->adopt(address, bytes));
  allocation.owner_ = std::move(owner);
  allocation.adopted_ = true;
  return allocation;
}

Allocation Allocation::place_constant(const std::shared_ptr<Device>& device, std::span<const std::byte> bytes) {
  return counted(*device, bytes.size(), [&] { return placed_or_copied(device, device->place_constant(bytes), bytes); });
}

Allocation Allocation::place_shape(const std::shared_ptr<Device>& device, std::span<const std::int64_t> words) {
  return placed_or_copied(device, device->place_shape(words), std::as_bytes(words));
}

Allocation Allocation::slice(std::shared_ptr<Allocation> whole, std::uint64_t offset) {
  Allocation part(whole->device_, whole->memory_);
  part.start_ = whole->start_ + offset;
  part.whole_ = std::move(whole);
  return part;
}

Allocation Allocation::placed_or_copied(const std::shared_ptr<Device>& device, sheaf_memory placed,
                                        std::span<const std::byte> bytes) {
  if (placed.buffer != nullptr) return {device, placed};
  // What a cache evicts to keep to its budget must not linger in the pool.
  Allocation copy(device, device->allocate(bytes.size(), /*zeroed=*/false, AllocationMode::heap));
  copy.write(0, bytes);
  return copy;
}

}  // namespace sheaf::detail
