// A DataBuffer's fills and copies: their checks, which all come before the first write.
#include <list>

#include "buffer/transfer.hpp"
#include "sheaf/backend.hpp"
#include "support/staging.hpp"

namespace sheaf {

using detail::check_convertible;
using detail::everything;
using detail::fail;
using detail::options_of;
using detail::readable;
using detail::Stretch;
using detail::writable;

namespace {

/// Gives a slice without a length the length of the other, if that has one.
detail::Selection completed(detail::Selection slice, const detail::Selection& other) {
  if (slice.to_the_end && !other.to_the_end) slice = {slice.offset, other.length, slice.stride, false};
  return slice;
}

Stretch checked_piece(std::size_t place, const DataBuffer& source, const detail::Selection& slice, DataType to_type,
                      ConvertOptions options) {
  try {
    const Stretch piece = readable(source, slice);
    check_convertible(piece.type(), to_type, options);
    return piece;
  } catch (const Error& error) {
    fail(error.code(), "concatenate: source {}: {}", place, error.what());
  }
}

void check_total(std::span<const Stretch> pieces, std::int64_t length) {
  __extension__ __int128 total = 0;  // a piece with the stride 0 may have any length
  for (const Stretch& piece : pieces) total += piece.length;
  if (total == length) return;
  fail(ErrorCode::invalid_argument,
       "concatenate: the sources give {} elements for a buffer of length {}; they must fill it exactly", total, length);
}

/// A compressed buffer cannot be the operand of a Copy, so its bytes go through the host.
void copy_payload(const DataBuffer& from, const DataBuffer& to) {
  const detail::Staging staged = detail::Staging::for_chunks(DataType::u8, from.length());
  detail::for_each_chunk(from.length(), [&](std::int64_t first, std::int64_t count) {
    from.read_bytes(staged.bytes().first(count), first);
    detail::storage_of(to).write_bytes(first, staged.bytes().first(count));
  });
}

}  // namespace

void DataBuffer::fill_elements(std::int64_t offset, HostElements value, Flags flags) const {
  const Stretch to = writable(*this, {.offset = offset, .length = 0, .stride = 1, .to_the_end = true});
  check_convertible(value.type, to.type(), options_of(flags));
  const detail::Staging element(to.type(), 1);
  detail::convert(value.type, value.data, to.type(), element.data(), 1, options_of(flags));
  detail::fill(to, element.data());
  to.storage().set_dirty(true);
}

void DataBuffer::copy_elements(Selection to, const DataBuffer& source, Selection from, Flags flags) const {
  const Stretch target = writable(*this, completed(to, from));
  const Stretch origin = readable(source, completed(from, to));
  check_convertible(origin.type(), target.type(), options_of(flags));
  if (origin.length != target.length) {
    fail(ErrorCode::invalid_argument, "cannot copy {} elements into {}; the lengths must be equal", origin.length,
         target.length);
  }
  follow_copy(origin, target);
  transfer(origin, target, options_of(flags));
  target.storage().set_dirty(true);
}

void DataBuffer::join(std::span<const DataBuffer> sources, std::span<const Selection> slices, Flags flags) const {
  const Stretch all = writable(*this, everything);
  std::vector<Stretch> pieces;
  pieces.reserve(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    pieces.push_back(checked_piece(i, sources[i], slices[i], all.type(), options_of(flags)));
  }
  check_total(pieces, all.length);

  // A piece that this call overwrites is saved first, so that running out of memory for that changes nothing.
  std::list<detail::Snapshot> saved;
  std::int64_t end = 0;
  for (Stretch& piece : pieces) {
    follow_copy(piece, all.part(end, piece.length));
    end += piece.length;
    if (piece.overlaps(all.part(0, end))) piece = saved.emplace_back(piece).stretch();
  }

  std::int64_t done = 0;
  for (const Stretch& piece : pieces) {
    transfer(piece, all.part(done, piece.length), options_of(flags));
    done += piece.length;
  }
  all.storage().set_dirty(true);
}

DataBuffer DataBuffer::dup() const {
  const detail::Compression* compression = detail::storage_of(*this).compression();
  if (compression == nullptr) return cast(type());
  DataBuffer copy = backend().allocate(type(), length());
  copy_payload(*this, copy);
  detail::storage_of(copy).set_compression(*compression);
  return copy;
}

DataBuffer DataBuffer::cast_elements(DataType type, Flags flags) const {
  const Stretch from = readable(*this, everything);
  check_convertible(from.type(), type, options_of(flags));
  DataBuffer result = backend().allocate(type, from.length);
  follow_copy(from, writable(result, everything));
  transfer(from, writable(result, everything), options_of(flags));
  return result;
}

}  // namespace sheaf
