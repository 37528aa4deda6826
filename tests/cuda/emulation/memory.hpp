#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "arena.hpp"
#include "controls.hpp"
#include "hooks.hpp"

namespace sheaf::emulation {

/// A pool only keeps accounts: its allocations are like any other, so that a use after a free is still caught.
struct Pool {
  int device = 0;
  std::uint64_t release_threshold = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  std::uint64_t being_freed = 0;  ///< by frees that their streams have yet to reach
  bool destroyed = false;
};

/// What has been allocated, and how much of each device is taken.
class Memory {
 public:
  Memory(const Machine& machine, Counters& counters) : machine_(machine), counters_(counters) {}

  [[nodiscard]] Arena& arena() { return arena_; }

  /// Null if memory has run out. A pooled allocation needs its pool.
  [[nodiscard]] Allocation* allocate(Allocation::Kind kind, int device, std::size_t size, Pool* pool = nullptr);
  /// The two halves of a free: the call, and the moment when its stream gets there.
  void begin_free(Allocation& allocation);
  void end_free(Allocation& allocation);
  void fail_allocation(int nth, int count) { failing_ = {nth, count}; }
  [[nodiscard]] std::uint64_t free_bytes(int device);

  [[nodiscard]] cudaMemPool_t create_pool(int device);
  [[nodiscard]] Pool* find_pool(cudaMemPool_t handle);
  [[nodiscard]] Pool& default_pool(int device);
  void trim(Pool& pool, std::uint64_t bytes_to_keep);
  /// Each pool shrinks to its threshold, as at a synchronisation.
  void shrink_pools();

  const Module* add_module(const Module& module);
  /// Where the device keeps a `__constant__` variable. Null if there is no such variable.
  [[nodiscard]] std::byte* symbol_address(const void* symbol, int device);
  /// Gives the module's variables the values that they have on this device.
  void load_constants(const Module& module, int device);

 private:
  struct LoadedModule {
    Module module;
    std::vector<std::byte> first_values;
    std::map<int, Allocation*> constants;
  };

  [[nodiscard]] bool injected_failure();
  [[nodiscard]] std::uint64_t& taken(Allocation::Kind kind, int device);
  void grow(Pool& pool, std::uint64_t bytes);
  void count(const Allocation& allocation, std::int64_t change);
  [[nodiscard]] std::byte* constants_of(LoadedModule& loaded, int device);

  const Machine& machine_;
  Counters& counters_;
  Arena arena_;
  std::map<int, std::uint64_t> device_bytes_;
  std::uint64_t pinned_bytes_ = 0;
  std::pair<int, int> failing_;  // how far off the first failure is, and how many there are

  std::map<cudaMemPool_t, Pool> pools_;
  std::map<int, cudaMemPool_t> default_pools_;
  std::map<const std::byte*, LoadedModule> modules_;
};

}  // namespace sheaf::emulation
