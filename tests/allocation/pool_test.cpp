// The CPU's three allocators, and its pool.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "own_backend.hpp"
#include "sheaf/plugin/host_operands.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace sheaf::test {
namespace {

using enum AllocationMode;

std::int64_t page_size() { return sysconf(_SC_PAGESIZE); }

/// The bytes of the range that are in memory, or -1 if it is not mapped.
std::int64_t resident(std::uint64_t address, std::int64_t bytes) {
  std::vector<unsigned char> pages(bytes / page_size());
  if (mincore(plugin::host_pointer<void>(address - address % page_size()), bytes, pages.data()) != 0) return -1;
  return page_size() * std::ranges::count_if(pages, [](unsigned char page) { return (page & 1U) != 0; });
}

bool is_all(const DataBuffer& buffer, std::uint8_t value) {
  return buffer.to_vector<std::uint8_t>() == std::vector<std::uint8_t>(buffer.length(), value);
}

TEST_SUITE_BEGIN("cpu");

TEST_CASE_FIXTURE(OwnBackend, "every mode is aligned as it promises") {
  for (const std::int64_t size : {std::int64_t{1}, 3 * kib, 300 * kib, 2 * mib, 5 * mib + 1, 300 * mib}) {
    for (const AllocationMode mode : all_modes) {
      const std::int64_t small = mode == direct ? page_size() : 64;
      const std::int64_t alignment = mode != heap && size >= 2 * mib ? 2 * mib : small;
      CHECK(bytes(size, mode).address() % alignment == 0);
      CHECK(own.zeros(DataType::u8, size, mode).address() % alignment == 0);
    }
  }
}

TEST_CASE_FIXTURE(OwnBackend, "only pooled memory that is not persistent is kept") {
  bytes(mib, heap);
  bytes(mib, direct);
  bytes(mib).persist();
  own.set_allocation_mode(direct);
  const std::uint64_t unmapped = bytes(mib).address();
  CHECK(resident(unmapped, page_size()) == -1);
  CHECK(own.pooled_bytes() == 0);

  DataBuffer changed = bytes(mib, pooled);
  changed.persist();
  changed.unpersist();
  const std::uint64_t kept = changed.address();
  changed.destroy();
  CHECK(own.pooled_bytes() == mib);
  CHECK(bytes(mib - 100, pooled).address() == kept);
  own.trim();
  CHECK(resident(kept, page_size()) == -1);
  CHECK(own.pooled_bytes() == 0);
}

TEST_CASE_FIXTURE(OwnBackend, "a size class holds the request, and wastes under a quarter") {
  for (std::int64_t step = 64; step <= 16 * mib; step *= 2) {
    for (const std::int64_t steps : {4, 5, 6, 7}) {
      for (const std::int64_t over : {0, 1, 63}) {
        bytes(steps * step + over);
        CHECK(own.pooled_bytes() == (over == 0 ? steps : steps + 1) * step);
        own.trim();
      }
    }
  }
}

TEST_CASE_FIXTURE(OwnBackend, "zeros are zero in a block that was used") {
  for (const std::int64_t size : {std::int64_t{1}, 5 * kib, 300 * kib + 1, 33 * mib + 1}) {
    own.trim();
    bytes(size).fill(0xA5);
    const DataBuffer zeros = own.zeros(DataType::u8, size);
    CHECK(own.pooled_bytes() == 0);
    CHECK(is_all(zeros, 0));
    bytes(size, heap).fill(0xA5);
    CHECK(is_all(own.zeros(DataType::u8, size, heap), 0));
  }
}

TEST_CASE_FIXTURE(OwnBackend, "huge zeros take no memory, new or reused") {
  for (const std::int64_t size : {128 * mib, 128 * mib, 1024 * mib}) {
    for (const AllocationMode mode : {pooled, direct}) {
      const DataBuffer zeros = own.zeros(DataType::u8, size, mode);
      CHECK(resident(zeros.address(), size) == 0);
      zeros.put(5, 1);
    }
  }
  CHECK(own.pooled_bytes() == 128 * mib);
}

TEST_CASE_FIXTURE(OwnBackend, "the pool keeps to its limit, and old sizes make room for new ones") {
  CHECK(own.pool_limit() == 256 * mib);
  own.set_pool_limit(mib);
  const auto churn = [&](int count, std::int64_t size) {
    std::vector<DataBuffer> buffers(count);
    for (DataBuffer& buffer : buffers) buffer = bytes(size);
  };
  churn(100, 64 * kib);
  CHECK(own.pooled_bytes() == mib);
  bytes(2 * mib);
  CHECK(own.pooled_bytes() == mib);

  for (int round = 0; round < 20; ++round) churn(8, 128 * kib);
  std::vector<DataBuffer> all(8);
  for (DataBuffer& buffer : all) buffer = bytes(128 * kib);
  CHECK(own.pooled_bytes() == 0);

  all.clear();
  own.set_pool_limit(300 * kib);
  CHECK(own.pooled_bytes() == 256 * kib);
  own.set_pool_limit(0);
  bytes(1);
  CHECK(own.pooled_bytes() == 0);
}

TEST_CASE_FIXTURE(OwnBackend, "the pool gives way to the memory limit, and is still used under it") {
  bytes(4 * mib);
  own.set_memory_limit(3 * mib);
  CHECK(own.pooled_bytes() == 0);
  const std::uint64_t first = bytes(2 * mib).address();
  CHECK(own.pooled_bytes() == 2 * mib);
  CHECK(bytes(2 * mib).address() == first);

  DataBuffer other = bytes(mib + 1);
  CHECK(own.pooled_bytes() == 0);
  own.set_memory_limit(mib + 1);
  other.destroy();
  CHECK(own.pooled_bytes() == 0);
}

TEST_CASE_FIXTURE(OwnBackend, "the pool is emptied when the system has no more memory") {
  bytes(200 * mib);
  std::int64_t mapped_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages;
  rlimit original{};
  REQUIRE(getrlimit(RLIMIT_AS, &original) == 0);
  const rlimit tight{.rlim_cur = static_cast<rlim_t>(mapped_pages * page_size() + 32 * mib),
                     .rlim_max = original.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  CHECK_NOTHROW(bytes(100 * mib, direct));
  CHECK(setrlimit(RLIMIT_AS, &original) == 0);
  CHECK(own.pooled_bytes() == 0);
}

#ifdef __SANITIZE_ADDRESS__
TEST_CASE_FIXTURE(OwnBackend, "AddressSanitizer sees the end of a pooled buffer, and its release") {
  for (const std::int64_t size : {std::int64_t{1001}, std::int64_t{1003}, 3 * mib + 1}) {
    DataBuffer buffer = bytes(size);
    auto* data = plugin::host_pointer<char>(buffer.address());
    CHECK(__asan_region_is_poisoned(data, size + 1) == data + size);
    buffer.destroy();
    CHECK(__asan_address_is_poisoned(data) != 0);
    CHECK(__asan_address_is_poisoned(data + size - 1) != 0);
  }
}
#endif

TEST_SUITE_END;

/// Buffers that threads leave for each other to check and free.
class Exchange : public OwnBackend {
 public:
  static constexpr std::uint64_t pool_limit = 2 * mib;
  static constexpr std::uint64_t memory_limit = 3 * mib;

  void churn(unsigned seed) {
    std::mt19937 random(seed);
    for (int step = 0; step < 1500; ++step) {
      if (step % 200 == 0) own.trim();
      if (step % 70 == 0) own.set_pool_limit(pool_limit >> random() % 2);
      try {
        const DataBuffer buffer = own.zeros(DataType::u8, 200 << random() % 12, step % 10 == 0 ? heap : pooled);
        swap_in(buffer, random() % slots.size());
      } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) ++faults;
      }
      if (own.pooled_bytes() > pool_limit) ++faults;
    }
  }

  std::atomic<int> faults = 0;
  std::array<DataBuffer, 32> slots;

 private:
  /// Goes through raw addresses, so that no lock of the backend's can hide a race in the pool.
  void swap_in(DataBuffer buffer, std::size_t slot) {
    const auto ends = [](const DataBuffer& of) {
      auto* data = plugin::host_pointer<std::size_t>(of.address());
      const std::size_t count = of.length() / sizeof *data;
      return std::array{data, data + count - 1};
    };
    for (std::size_t* end : ends(buffer)) {
      if (std::exchange(*end, slot + 1) != 0) ++faults;
    }
    {
      const std::scoped_lock lock(mutexes_[slot]);
      std::swap(buffer, slots[slot]);
    }
    if (!buffer) return;
    for (const std::size_t* end : ends(buffer)) {
      if (*end != slot + 1) ++faults;
    }
  }

  std::array<std::mutex, 32> mutexes_;
};

TEST_CASE_FIXTURE(Exchange, "threads allocate, free each other's buffers and trim" * doctest::test_suite("threads")) {
  own.set_pool_limit(pool_limit);
  own.set_memory_limit(memory_limit);
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= 4; ++seed) threads.emplace_back([this, seed] { churn(seed); });
  }
  CHECK(faults == 0);
  CHECK(own.peak_bytes() <= memory_limit);
  slots = {};
  CHECK(own.live_bytes() == 0);
  own.trim();
  CHECK(own.pooled_bytes() == 0);
  CHECK(bytes(memory_limit).length() == memory_limit);
}

}  // namespace
}  // namespace sheaf::test
