// Allocating, reading, writing, copying and wrapping bytes.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "areas.hpp"
#include "model/random.hpp"

namespace sheaf::check {
namespace {

constexpr std::array<std::int64_t, 10> buffer_sizes{0, 1, 3, 16, 17, 255, 4096, 4099, 70'001, 2'500'003};
constexpr std::array allocation_modes{AllocationMode::pooled, AllocationMode::heap, AllocationMode::direct};

/// A buffer, and the bytes that it must hold.
struct Tracked {
  Tracked(const Backend& backend, Bytes contents, std::optional<AllocationMode> mode = {})
      : bytes(std::move(contents)), buffer(backend.allocate(DataType::u8, std::ssize(bytes), mode)) {
    buffer.write_bytes(bytes);
  }

  void check(std::string_view problem) const { require_bytes(buffer.to_bytes(), bytes, problem); }

  Bytes bytes;
  DataBuffer buffer;
};

void round_trips(const Subject& subject) {
  Random random(subject.seed);
  for (const AllocationMode mode : allocation_modes) {
    std::vector<Tracked> all;
    all.reserve(buffer_sizes.size());
    for (const std::int64_t size : buffer_sizes) all.emplace_back(subject.backend, random.bytes(size), mode);
    for (const Tracked& each : all) each.check(fmt::format("a {} buffer lost what was written", name_of(mode)));
  }
}

void addresses(const Subject& subject) {
  for (const AllocationMode mode : allocation_modes) {
    std::multimap<std::uint64_t, DataBuffer> by_address;
    for (std::int64_t size = 1; size < 100'000; size += size / 4 + 1) {
      const DataBuffer buffer = subject.backend.allocate(DataType::u8, size, mode);
      by_address.emplace(buffer.address(), buffer);
    }
    std::uint64_t end = 0;
    for (const auto& [address, buffer] : by_address) {
      const std::string which = fmt::format("a {} buffer of {} bytes", name_of(mode), buffer.length());
      if (address == 0 || address % 16 != 0) {
        fail({which + " has a wrong address", "a multiple of 16, above 0", fmt::format("{:#x}", address)});
      }
      require(address >= end, which + " shares addresses with another");
      end = address + buffer.size_bytes();
    }
  }
}

void offsets(const Subject& subject) {
  Random random(subject.seed);
  for (const std::int64_t size : buffer_sizes) {
    Tracked tracked(subject.backend, random.bytes(size));
    for (int round = 0; round < (size < 10'000 ? 20 : 2); ++round) {
      const std::int64_t offset = random.any(0, size);
      Bytes part = random.bytes(random.any(0, size - offset));
      const std::string range = fmt::format("{} bytes at offset {}", part.size(), offset);
      const Bytes written = part;
      std::ranges::copy(part, tracked.bytes.begin() + offset);
      tracked.buffer.write_bytes(part, offset);
      std::ranges::fill(part, std::byte{0});  // The write must be done with the host's memory.
      tracked.check("a buffer is wrong after a write of " + range);

      Bytes guarded = random.bytes(written.size() + 32);
      Bytes expected = guarded;
      std::ranges::copy(written, expected.begin() + 16);
      tracked.buffer.read_bytes(std::span(guarded).subspan(16, written.size()), offset);
      require_bytes(guarded, expected, "a read of " + range + ", between guards of 16 bytes, is wrong");
    }
  }
}

void zeros(const Subject& subject) {
  for (const AllocationMode mode : allocation_modes) {
    for (const std::int64_t size : buffer_sizes) {
      subject.backend.allocate(DataType::u8, size, mode).write_bytes(Bytes(size, std::byte{0xa5}));
      require_bytes(subject.backend.zeros(DataType::u8, size, mode).to_bytes(), Bytes(size),
                    fmt::format("a zeroed {} buffer is not zero", name_of(mode)));
    }
  }
}

void copies(const Subject& subject) {
  Random random(subject.seed);
  for (const std::int64_t size : buffer_sizes) {
    Tracked target(subject.backend, random.bytes(size));
    const Tracked other(subject.backend, random.bytes(size));
    for (int round = 0; round < (size < 10'000 ? 20 : 4); ++round) {
      const Tracked& source = round % 2 == 0 ? other : target;
      const std::int64_t length = random.any(size / 2, size);
      const std::int64_t from = random.any(0, size - length);
      const std::int64_t to = random.any(0, size - length);
      target.buffer.view({to, length}).assign(source.buffer.view({from, length}));
      std::copy_n(Bytes(source.bytes).begin() + from, length, target.bytes.begin() + to);
      target.check(fmt::format("a copy of {} bytes from offset {} to offset {} of {} buffer is wrong", length, from, to,
                               &source == &other ? "another" : "the same"));
    }
    other.check("a copy changed its source");
  }
}

void mappings(const Subject& subject) {
  Random random(subject.seed);
  for (const std::int64_t size : buffer_sizes) {
    Tracked tracked(subject.backend, random.bytes(size));
    Mapping<std::byte> mapping = tracked.buffer.map<std::byte>();
    require_bytes({mapping.begin(), mapping.end()}, tracked.bytes, "a mapping does not show what was written");
    std::ranges::copy(tracked.bytes = random.bytes(size), mapping.begin());
    mapping.unmap();
    tracked.check("a read does not show what was written through a mapping");
  }
}

void wraps(const Subject& subject) {
  need_wraps(subject);
  Random random(subject.seed);
  for (const std::int64_t size : buffer_sizes) {
    Bytes host = random.bytes(size + 2);
    Bytes expected = host;
    const auto address = reinterpret_cast<std::uint64_t>(&host[1]);
    DataBuffer wrapped = subject.backend.adopt(DataType::u8, address, size, true);
    require_bytes(wrapped.to_bytes(), {host.begin() + 1, host.end() - 1}, "a wrap does not show the host's memory");
    const Bytes fresh = random.bytes(size);
    std::ranges::copy(fresh, expected.begin() + 1);
    wrapped.write_bytes(fresh);
    wrapped.flush();
    wrapped.destroy();
    require_bytes(host, expected, "the host's memory is wrong after a write to its wrap, which starts at byte 1");
  }
}

void exhaustion(const Subject& subject) {
  const Tracked kept(subject.backend, Random(subject.seed).bytes(100));
  for (const AllocationMode mode : allocation_modes) {
    for (const std::int64_t size : {std::int64_t{1} << 60U, (std::int64_t{1} << 62U) - 1}) {
      const std::string problem = fmt::format("a request for {} {} bytes is not refused rightly", size, name_of(mode));
      try {
        (void)subject.backend.allocate(DataType::u8, size, mode);
        fail({problem, "the error out_of_memory", "a buffer"});
      } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) fail({problem, "the error out_of_memory", error.what()});
      }
    }
  }
  kept.check("a buffer changed when memory ran out");
  Tracked(subject.backend, kept.bytes).check("a new buffer does not work after memory ran out");
}

void pool(const Subject& subject) {
  const Backend backend = subject.open_another();
  const auto churn = [&] {
    for (const std::int64_t size : buffer_sizes) (void)backend.allocate(DataType::u8, size, AllocationMode::pooled);
    backend.executor().wait();
  };
  churn();
  if (backend.pool_limit() == 0 && backend.pooled_bytes() == 0) skip("the backend has no pool");
  const std::uint64_t pooled = backend.pooled_bytes();
  backend.trim();
  if (pooled != 0 && backend.pooled_bytes() >= pooled) {
    fail({"trim gives nothing back", fmt::format("under {} bytes", pooled), std::to_string(backend.pooled_bytes())});
  }
  for (const std::uint64_t limit : {100'000, 0}) {
    churn();
    backend.set_pool_limit(limit);
    if (backend.pooled_bytes() <= limit) continue;
    fail({"the pool is over its new limit", fmt::format("at most {} bytes", limit),
          std::to_string(backend.pooled_bytes())});
  }
}

void two_backends(const Subject& subject) {
  Random random(subject.seed);
  const Tracked first(subject.backend, random.bytes(70'001));
  for (int round = 0; round < 3; ++round) {
    const Tracked second(subject.open_another(), random.bytes(70'001));
    second.check("a buffer of a second backend lost what was written");
    second.buffer.assign(first.buffer);
    require_bytes(second.buffer.to_bytes(), first.bytes, "a copy from one backend to another is wrong");
  }
  first.check("a buffer changed when another backend opened and closed");
}

}  // namespace

CaseList memory_cases() {
  return {{"memory/round_trips", round_trips},
          {"memory/addresses", addresses},
          {"memory/offsets", offsets},
          {"memory/zeros", zeros},
          {"memory/copies", copies},
          {"memory/mappings", mappings},
          {"memory/wraps", wraps},
          {"memory/exhaustion", exhaustion},
          {"memory/pool", pool},
          {"memory/two_backends", two_backends}};
}

}  // namespace sheaf::check
