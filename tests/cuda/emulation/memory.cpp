#include "memory.hpp"

#include <algorithm>

#include "handle.hpp"

namespace sheaf::emulation {
namespace {

using Kind = Allocation::Kind;

constexpr std::size_t pool_granule = 2 << 20;

}  // namespace

Allocation* Memory::allocate(Kind kind, int device, std::size_t size, Pool* pool) {
  if (injected_failure() || size > Arena::capacity) return nullptr;
  const std::uint64_t growth =
      pool ? std::max(round_up(pool->used + size, pool_granule), pool->reserved) - pool->reserved : size;
  if (taken(kind, device) + growth > static_cast<std::uint64_t>(machine_.memory_bytes)) {
    // A pool grows piece by piece, and keeps the pieces when it fails.
    if (pool) grow(*pool, free_bytes(device) / pool_granule * pool_granule);
    return nullptr;
  }
  Allocation* allocation = arena_.allocate(kind, device, size);
  if (!allocation) return nullptr;

  if (pool) {
    allocation->pool = pool;
    grow(*pool, growth);
    pool->used += size;
    ++counters_.pooled_allocations;
  } else {
    taken(kind, device) += growth;
    ++(kind == Kind::pinned ? counters_.pinned_allocations : counters_.direct_allocations);
  }
  count(*allocation, 1);
  return allocation;
}

void Memory::begin_free(Allocation& allocation) {
  allocation.freed = true;
  count(allocation, -1);
  if (!allocation.pool) return;
  allocation.pool->used -= allocation.data.size();
  allocation.pool->being_freed += allocation.data.size();
}

void Memory::end_free(Allocation& allocation) {
  (allocation.pool ? allocation.pool->being_freed : taken(allocation.kind, allocation.device)) -=
      allocation.data.size();
  arena_.release(allocation);
}

std::uint64_t Memory::free_bytes(int device) {
  const auto total = static_cast<std::uint64_t>(machine_.memory_bytes);
  return total - std::min(total, device_bytes_[device]);
}

bool Memory::injected_failure() {
  auto& [distance, count] = failing_;
  if (count == 0) return false;
  if (distance > 1) {
    --distance;
    return false;
  }
  --count;
  return true;
}

std::uint64_t& Memory::taken(Kind kind, int device) {
  return kind == Kind::pinned ? pinned_bytes_ : device_bytes_[device];
}

void Memory::count(const Allocation& allocation, std::int64_t change) {
  counters_.live_allocations += change;
  (allocation.kind == Kind::pinned ? counters_.live_pinned_bytes : counters_.live_device_bytes) +=
      change * static_cast<std::int64_t>(allocation.data.size());
}

cudaMemPool_t Memory::create_pool(int device) {
  auto* handle = new_handle<cudaMemPool_t>();
  pools_[handle].device = device;
  return handle;
}

Pool* Memory::find_pool(cudaMemPool_t handle) {
  const auto found = pools_.find(handle);
  return found == pools_.end() || found->second.destroyed ? nullptr : &found->second;
}

Pool& Memory::default_pool(int device) {
  cudaMemPool_t& handle = default_pools_[device];
  if (!handle) handle = create_pool(device);
  return pools_[handle];
}

void Memory::grow(Pool& pool, std::uint64_t bytes) {
  device_bytes_[pool.device] += bytes;
  counters_.pool_bytes += static_cast<std::int64_t>(bytes);
  pool.reserved += bytes;
}

void Memory::trim(Pool& pool, std::uint64_t bytes_to_keep) {
  if (pool.reserved <= bytes_to_keep) return;
  const std::uint64_t kept =
      std::min(pool.reserved, round_up(std::max(bytes_to_keep, pool.used + pool.being_freed), pool_granule));
  device_bytes_[pool.device] -= pool.reserved - kept;
  counters_.pool_bytes -= static_cast<std::int64_t>(pool.reserved - kept);
  pool.reserved = kept;
}

void Memory::shrink_pools() {
  for (auto& [handle, pool] : pools_) {
    trim(pool, pool.destroyed ? 0 : pool.release_threshold / pool_granule * pool_granule);
  }
  std::erase_if(pools_, [](const auto& entry) { return entry.second.destroyed && entry.second.reserved == 0; });
}

const Module* Memory::add_module(const Module& module) {
  LoadedModule& loaded = modules_[module.constants.data()];
  loaded.module = module;
  loaded.first_values.resize(module.constants.size());
  copy_unseen(loaded.first_values, module.constants.data());
  return &loaded.module;
}

std::byte* Memory::symbol_address(const void* symbol, int device) {
  const auto* variable = static_cast<const std::byte*>(symbol);
  for (auto& [start, loaded] : modules_) {
    if (variable >= start && variable < start + loaded.module.constants.size()) {
      return constants_of(loaded, device) + (variable - start);
    }
  }
  return nullptr;
}

void Memory::load_constants(const Module& module, int device) {
  if (module.constants.empty()) return;
  const std::byte* values = constants_of(modules_[module.constants.data()], device);
  arena_.touch(values);
  copy_unseen(module.constants, values);
}

std::byte* Memory::constants_of(LoadedModule& loaded, int device) {
  Allocation*& constants = loaded.constants[device];
  if (!constants) {
    constants = arena_.allocate(Kind::constants, device, loaded.first_values.size());
    arena_.touch(constants->data.data());
    copy_unseen(constants->data, loaded.first_values.data());
    arena_.close_all();
  }
  return constants->data.data();
}

}  // namespace sheaf::emulation
