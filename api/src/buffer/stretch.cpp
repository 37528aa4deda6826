#include "buffer/stretch.hpp"

#include <vector>

#include "plan/backend_state.hpp"
#include "support/overlap.hpp"
#include "support/staging.hpp"

namespace sheaf::detail {
namespace {

/// How many elements the slice could have, if its offset is inside a buffer of this length and its stride is not 0.
std::int64_t room_for(const Slice& slice, std::int64_t length) {
  return 1 + (slice.stride > 0 ? (length - 1 - slice.offset) / slice.stride : -(slice.offset / slice.stride));
}

[[noreturn]] void refuse_outside(const Slice& slice, std::int64_t length) {
  if (slice.length.value_or(0) <= 1) {
    fail(ErrorCode::out_of_range, "{} {} is outside a buffer of length {}", slice.length == 1 ? "index" : "offset",
         slice.offset, length);
  }
  fail(ErrorCode::out_of_range, "{} elements from offset {}, at stride {}, do not fit a buffer of length {}",
       *slice.length, slice.offset, slice.stride, length);
}

/// The number of elements in a slice of a buffer of this length.
std::int64_t checked_length(const Slice& slice, std::int64_t length) {
  if (slice.length && *slice.length < 0) {
    fail(ErrorCode::invalid_argument, "a slice cannot have the negative length {}", *slice.length);
  }
  if (!slice.length && slice.stride == 0) {
    fail(ErrorCode::invalid_argument, "a slice with the stride 0 never ends; give it a length");
  }
  if (slice.offset < 0 || slice.offset > length) refuse_outside(slice, length);
  if (slice.offset == length) {
    const bool empty = slice.length ? *slice.length == 0 : slice.stride > 0 || length == 0;
    if (!empty) refuse_outside(slice, length);
    return 0;
  }
  if (!slice.length) return room_for(slice, length);
  if (slice.stride != 0 && *slice.length > room_for(slice, length)) refuse_outside(slice, length);
  return *slice.length;
}

sheaf_operand operand_of(const Stretch& stretch) {
  return {.address = stretch.storage().address_of(stretch.start),
          .rows = stretch.length,
          .cols = 1,
          .row_stride = stretch.length > 1 ? stretch.stride : 0,
          .col_stride = 0,
          .type = static_cast<std::uint32_t>(stretch.type()),
          .buffer = 0};
}

/// Calls `visit(first, positions, staged)` for each chunk, with the queue paused and with room for its elements.
template <class Visit>
void for_each_strided_chunk(const Stretch& stretch, Visit visit) {
  const Staging staged = Staging::for_chunks(stretch.type(), stretch.length);
  std::vector<std::int64_t> positions;
  for_each_chunk(stretch.length, [&](std::int64_t first, std::int64_t count) {
    positions.resize(count);
    for (std::int64_t i = 0; i < count; ++i) positions[i] = stretch.start + (first + i) * stretch.stride;
    const auto paused = stretch.buffer->backend->queue.pause();
    visit(first, positions, staged.data());
  });
}

}  // namespace

Interval Stretch::bounds() const { return length == 0 ? Interval() : bounds_of(operand_of(*this)); }

bool Stretch::overlaps(const Stretch& other) const {
  if (length == 0 || other.length == 0) return false;
  const sheaf_operand x = operand_of(*this);
  const sheaf_operand y = operand_of(other);
  return (bounds_of(x).meets(bounds_of(y)) && share_memory(x, y)) || meets_through_mirror(other);
}

bool Stretch::meets_through_mirror(const Stretch& other) const {
  return storage().mirrors_meet(other.bounds()) || other.storage().mirrors_meet(bounds());
}

void Stretch::read(DataType as, void* to, ConvertOptions options) const {
  if (stride == 1) return storage().read(start, length, as, to, options);
  for_each_strided_chunk(*this, [&](std::int64_t first, std::span<const std::int64_t> positions, std::byte* staged) {
    storage().gather(positions, staged);
    convert(type(), staged, as, element_at(to, as, first), std::ssize(positions), options);
  });
}

void Stretch::write(DataType as, const void* from, ConvertOptions options) const {
  if (stride == 1) return storage().write(start, length, as, from, options);
  for_each_strided_chunk(*this, [&](std::int64_t first, std::span<const std::int64_t> positions, std::byte* staged) {
    convert(as, element_at(from, as, first), type(), staged, std::ssize(positions), options);
    storage().scatter(positions, staged);
  });
}

void follow_copy(const Stretch& from, const Stretch& to) {
  if (from.buffer->backend != to.buffer->backend) return throw_unseen_failures(*from.buffer, from.bounds());
  if (to.length != 0) to.buffer->backend->queue.note_copy({from.storage(), from.bounds()}, {to.storage(), to.bounds()});
}

Stretch readable(const DataBuffer& buffer, const Slice& slice) {
  const BufferState& state = state_of(buffer);
  state.storage->check_readable();
  const std::int64_t length = checked_length(slice, state.region.length);
  return {&state, state.region.start + slice.offset, length, length > 1 ? slice.stride : 1};
}

Stretch writable(const DataBuffer& buffer, const Slice& slice) {
  storage_of(buffer).check_writable();
  const Stretch stretch = readable(buffer, slice);
  if (stretch.stride == 0) {
    fail(ErrorCode::invalid_argument, "a destination with the stride 0 has its {} elements in one place",
         stretch.length);
  }
  return stretch;
}

}  // namespace sheaf::detail
