// Moving a DataBuffer's elements and bytes to and from the host.
#include <algorithm>

#include "buffer/stretch.hpp"
#include "plan/backend_state.hpp"
#include "sheaf/data_buffer.hpp"
#include "support/staging.hpp"

namespace sheaf {

using detail::fail;
using detail::storage_of;
using detail::Stretch;

namespace {

/// Where `bytes` bytes from the buffer's byte `offset` start in its storage.
std::uint64_t checked_byte_start(const DataBuffer& buffer, std::int64_t offset, std::size_t bytes) {
  const std::size_t size = buffer.size_bytes();
  const auto start = static_cast<std::uint64_t>(offset);
  if (start > size || bytes > size - start) {
    fail(ErrorCode::out_of_range, "{} bytes from byte {} do not fit a buffer of {} bytes", bytes, offset, size);
  }
  return storage_of(buffer).bytes_of(buffer.original_offset()) + start;
}

/// The indices, as positions in the storage.
std::vector<std::int64_t> checked_positions(const detail::HostElements& indices, const Stretch& all) {
  std::vector<std::int64_t> positions = detail::host_vector<std::int64_t>(indices.length);
  detail::convert(indices.type, indices.data, DataType::i64, positions.data(), indices.length);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] < 0 || positions[i] >= all.length) {
      fail(ErrorCode::out_of_range, "scatter: index {}, at place {} of the list, is outside a buffer of length {}",
           positions[i], i, all.length);
    }
    positions[i] += all.start;
  }
  return positions;
}

}  // namespace

void detail::refuse_host_array(std::size_t length, std::size_t element_size) {
  fail(ErrorCode::out_of_memory, "the host has no room for {} elements of {} bytes; take fewer at a time", length,
       element_size);
}

std::size_t DataBuffer::length_of(const Slice& slice) const {
  const Stretch from = detail::readable(*this, slice);
  return detail::checked_bytes(from.type(), from.length) / element_size();
}

void DataBuffer::read_elements(const Slice& slice, DataType as, void* to, ConvertOptions options) const {
  const Stretch from = detail::readable(*this, slice);
  detail::check_convertible(from.type(), as, options);
  throw_unseen_failures(*state_, from.bounds());
  from.read(as, to, options);
}

void DataBuffer::write_elements(std::int64_t offset, HostElements values, ConvertOptions options) const {
  const Stretch to = detail::writable(*this, {offset, values.length});
  detail::check_convertible(values.type, to.type(), options);
  to.write(values.type, values.data, options);
  to.storage().set_dirty(true);
}

void DataBuffer::replace_elements(HostElements values, ConvertOptions options) const {
  if (detail::writable(*this, detail::everything).length != values.length) {
    fail(ErrorCode::invalid_argument, "set_data was given {} values for a buffer of length {}; use write() for a part",
         values.length, length());
  }
  write_elements(0, values, options);
}

void DataBuffer::scatter_elements(HostElements indices, HostElements values, ConvertOptions options) const {
  const Stretch all = detail::writable(*this, detail::everything);
  detail::check_convertible(values.type, all.type(), options);
  if (indices.length != values.length) {
    fail(ErrorCode::invalid_argument, "scatter was given {} indices but {} values; it needs one index for each value",
         indices.length, values.length);
  }
  // Both lists are copied whole, because either may be this buffer's own memory.
  const std::vector<std::int64_t> positions = checked_positions(indices, all);
  const detail::Staging converted(all.type(), values.length);
  detail::convert(values.type, values.data, all.type(), converted.data(), values.length, options);
  const auto paused = state_->backend->queue.pause();
  all.storage().scatter(positions, converted.data());
  all.storage().set_dirty(true);
}

std::vector<std::byte> DataBuffer::to_bytes() const {
  std::vector<std::byte> bytes = detail::host_vector<std::byte>(size_bytes());
  read_bytes(bytes);
  return bytes;
}

void DataBuffer::read_bytes(std::span<std::byte> to, std::int64_t byte_offset) const {
  const std::uint64_t start = checked_byte_start(*this, byte_offset, to.size());
  const std::uint64_t address = storage_of(*this).address_of(0) + start;
  throw_unseen_failures(*state_, {address, address + to.size()});
  storage_of(*this).read_bytes(start, to);
}

void DataBuffer::write_bytes(std::span<const std::byte> from, std::int64_t byte_offset) const {
  detail::Storage& storage = storage_of(*this);
  storage.check_writable();
  storage.write_bytes(checked_byte_start(*this, byte_offset, from.size()), from);
  storage.set_dirty(true);
}

}  // namespace sheaf
