#include "device/storage.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"
#include "support/overlap.hpp"
#include "support/staging.hpp"

namespace sheaf::detail {
namespace {

std::uint64_t next_tracking_id() {
  static std::atomic<std::uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

/// A conversion goes in chunks, unless the host's array is the very memory that it converts, or a mirror of it.
std::int64_t longest_chunk(const Storage& storage, std::int64_t offset, std::int64_t count, DataType as,
                           const void* host) {
  const auto address = reinterpret_cast<std::uint64_t>(host);
  const Interval array{address, address + size_of(as) * static_cast<std::uint64_t>(count)};
  const bool overlap =
      array.meets({storage.address_of(offset), storage.address_of(offset + count)}) || storage.mirrors_meet(array);
  return overlap ? count : std::min(count, chunk_length);
}

}  // namespace

std::uint64_t checked_bytes(DataType type, std::int64_t length) {
  if (size_of(type) == 0) fail(ErrorCode::invalid_argument, "{} is not a DataType", static_cast<int>(type));
  if (length < 0) fail(ErrorCode::invalid_argument, "a buffer cannot have the negative length {}", length);
  if (static_cast<std::uint64_t>(length) >= buffer_bytes_limit / size_of(type)) {
    fail(ErrorCode::out_of_range, "{} elements of {} are too many; a buffer holds less than 2^62 bytes", length,
         name_of(type));
  }
  return static_cast<std::uint64_t>(length) * size_of(type);
}

Storage::Storage(Allocation allocation, DataType type, std::int64_t length)
    : type_(type), allocation_(std::move(allocation)), length_(length), tracking_id_(next_tracking_id()) {}

void Storage::read_bytes(std::uint64_t offset, std::span<std::byte> to) const {
  const std::scoped_lock lock(mutex_);
  read_locked(offset, to);
}

void Storage::write_bytes(std::uint64_t offset, std::span<const std::byte> from) {
  const std::scoped_lock lock(mutex_);
  write_locked(offset, from);
}

void Storage::read_locked(std::uint64_t offset, std::span<std::byte> to) const {
  if (mirrored()) send_mirrors(offset, to.size());
  allocation_.read(offset, to);
}

void Storage::write_locked(std::uint64_t offset, std::span<const std::byte> from) {
  allocation_.write(offset, from);
  if (mirrored()) update_mirrors(offset, from.size());
}

void Storage::read(std::int64_t offset, std::int64_t count, DataType as, void* to, ConvertOptions options) const {
  if (keeps_bits(type_, as)) return read_bytes(bytes_of(offset), {static_cast<std::byte*>(to), bytes_of(count)});
  const std::int64_t longest = longest_chunk(*this, offset, count, as, to);
  const Staging staged(type_, longest);
  const auto read_chunk = [&](std::int64_t first, std::int64_t length) {
    read_bytes(bytes_of(offset + first), {staged.data(), bytes_of(length)});
    convert(type_, staged.data(), as, element_at(to, as, first), length, options);
  };
  for_each_chunk(count, read_chunk, {.longest = longest});
}

void Storage::write(std::int64_t offset, std::int64_t count, DataType as, const void* from, ConvertOptions options) {
  if (keeps_bits(as, type_))
    return write_bytes(bytes_of(offset), {static_cast<const std::byte*>(from), bytes_of(count)});
  const std::int64_t longest = longest_chunk(*this, offset, count, as, from);
  const Staging staged(type_, longest);
  const auto write_chunk = [&](std::int64_t first, std::int64_t length) {
    convert(as, element_at(from, as, first), type_, staged.data(), length, options);
    write_bytes(bytes_of(offset + first), {staged.data(), bytes_of(length)});
  };
  for_each_chunk(count, write_chunk, {.longest = longest});
}

void Storage::copy(std::int64_t offset, const Storage& from, std::int64_t from_offset, std::int64_t count) {
  const std::scoped_lock lock(mutex_);
  allocation_.copy(bytes_of(offset), from.allocation_, bytes_of(from_offset), bytes_of(count));
}

void Storage::copy_across(std::int64_t offset, const Storage& from, std::int64_t from_offset, std::int64_t count) {
  const std::scoped_lock lock(mutex_, from.mutex_);
  if (device().host_addressable()) {
    synchronize(offset);
    from.read_locked(bytes_of(from_offset), {reinterpret_cast<std::byte*>(address_of(offset)), bytes_of(count)});
  } else {
    from.synchronize(from_offset);
    write_locked(bytes_of(offset), {reinterpret_cast<const std::byte*>(from.address_of(from_offset)), bytes_of(count)});
  }
}

// Unlike a wait, a read drops no finished plan, and so calls no owner's destructor under the caller's locks.
void Storage::synchronize(std::int64_t index) const {
  std::byte ignored{};
  if (length_ != 0) allocation_.read(bytes_of(std::min(index, length_ - 1)), {&ignored, 1});
}

}  // namespace sheaf::detail
