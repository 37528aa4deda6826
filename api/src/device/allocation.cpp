#include "device/allocation.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"
#include "support/reentry.hpp"

namespace sheaf::detail {
namespace {

/// What the library and a plugin keep on the host for each buffer, and for each constant with its place in the cache.
constexpr std::uint64_t buffer_records = 640;
constexpr std::uint64_t constant_records = 1024;

/// What allocators round a size up to. A plugin does not say, so these are what the CPU's and CUDA's have in common.
constexpr std::uint64_t block_bytes = 256;
constexpr std::uint64_t page_bytes = 4096;

Charge charge_for(std::uint64_t bytes, std::uint64_t unit, std::uint64_t records) {
  const std::uint64_t rounded = std::max(unit, (bytes + unit - 1) / unit * unit);
  return {.bytes = bytes, .overhead = records + rounded - bytes};
}

[[noreturn]] void refuse_past_limit(Device& device, const Charge& charge) {
  const MemoryAccount& account = device.account();
  if (charge.bytes > account.room_without_overhead()) {
    fail(ErrorCode::out_of_memory,
         "backend {} could not allocate {} bytes: {} are live, and its memory limit is {}; free some buffers, or raise "
         "the limit",
         device.name(), charge.bytes, account.live(), account.limit());
  }
  fail(ErrorCode::out_of_memory,
       "backend {} could not make another buffer: {} bytes are live, the buffers' overhead is {} more, and its memory "
       "limit is {}; keep small arrays together in one buffer, or raise the limit",
       device.name(), account.live(), account.overhead(), account.limit());
}

}  // namespace

Allocation::Allocation(std::shared_ptr<Device> device, sheaf_memory memory)
    : device_(std::move(device)), memory_(memory) {}

Allocation::Allocation(Allocation&& other) noexcept
    : device_(std::move(other.device_)),
      owner_(std::move(other.owner_)),
      whole_(std::move(other.whole_)),
      memory_(other.memory_),
      start_(other.start_),
      charge_(other.charge_),
      adopted_(other.adopted_),
      in_a_copy_(other.in_a_copy_.load()),
      persistent_(other.persistent()),
      exported_(other.exported()) {}

Allocation::~Allocation() {
  if (whole_ && persistent_) whole_->set_persistent(true);
  if (!device_) return;
  if (whole_) {
    device_->account().release(charge_);
    return;
  }
  if (const InHostFunction* inside = InHostFunction::current()) {
    inside->leftovers().add(std::make_shared<Allocation>(std::move(*this)));
    return;
  }
  try {
    // The plugin can put off freeing its own memory until a copy has finished, but not an owner's.
    if (adopted_ && in_a_copy_) device_->wait(SHEAF_ALL_WORK);
  } catch (const std::exception&) {  // even a wait that fails is done with its work
  }
  device_->free(memory_.buffer, /*may_pool=*/!persistent_ && !exported_);
  device_->account().release(charge_);
  // The pool rounds sizes up, so it may have gained more than the live bytes have lost.
  device_->trim_to_memory_limit();
}

template <class Make>
Allocation Allocation::counted(Device& device, const Charge& charge, Make make) {
  MemoryAccount& account = device.account();
  if (!account.reserve(charge)) refuse_past_limit(device, charge);
  try {
    Allocation allocation = make();
    account.commit(charge);
    allocation.charge_ = charge;
    // Not before, as the pool may hold just what was asked for.
    device.trim_to_memory_limit();
    return allocation;
  } catch (...) {
    account.cancel(charge);
    throw;
  }
}

Allocation Allocation::allocate(const std::shared_ptr<Device>& device, std::uint64_t bytes, bool zeroed,
                                std::optional<AllocationMode> mode) {
  const AllocationMode chosen = mode ? checked_mode(*mode) : device->default_mode();
  const Charge charge = charge_for(bytes, chosen == AllocationMode::direct ? page_bytes : block_bytes, buffer_records);
  return counted(*device, charge, [&] { return Allocation(device, device->allocate(bytes, zeroed, chosen)); });
}

Allocation Allocation::adopt(const std::shared_ptr<Device>& device, std::uint64_t address, std::uint64_t bytes,
                             std::shared_ptr<const void> owner) {
  Allocation allocation(device, device->adopt(address, bytes));
  allocation.owner_ = std::move(owner);
  allocation.adopted_ = true;
  return allocation;
}

Allocation Allocation::place_constant(const std::shared_ptr<Device>& device, std::span<const std::byte> bytes) {
  return counted(*device, charge_for(bytes.size(), block_bytes, constant_records),
                 [&] { return placed_or_copied(device, device->place_constant(bytes), bytes); });
}

Allocation Allocation::place_shape(const std::shared_ptr<Device>& device, std::span<const std::int64_t> words) {
  return placed_or_copied(device, device->place_shape(words), std::as_bytes(words));
}

Allocation Allocation::slice(const std::shared_ptr<Allocation>& whole, std::uint64_t offset) {
  return counted(*whole->device_, {.bytes = 0, .overhead = buffer_records}, [&] {
    Allocation part(whole->device_, whole->memory_);
    part.start_ = whole->start_ + offset;
    part.whole_ = whole;
    return part;
  });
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
