// A DataBuffer's fills and copies: their checks, which all come before the first write.
#include <list>

#include "buffer/transfer.hpp"
#include "sheaf/backend.hpp"
#include "support/staging.hpp"

namespace sheaf {

using detail::check_convertible;
using detail::everything;
using detail::fail;
using detail::readable;
using detail::Stretch;
using detail::writable;

namespace {

/// Gives a slice without a length the length of the other, if that has one.
Slice completed(Slice slice, const Slice& other) {
  if (!slice.length) slice.length = other.length;
  return slice;
}

Stretch checked_piece(std::size_t place, const Piece& source, DataType to_type, ConvertOptions options) {
  try {
    const Stretch piece = readable(source.buffer, source.slice);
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

void DataBuffer::fill_elements(std::int64_t offset, HostElements value, ConvertOptions options) const {
  const Stretch to = writable(*this, {.offset = offset});
  check_convertible(value.type, to.type(), options);
  const detail::Staging element(to.type(), 1);
  detail::convert(value.type, value.data, to.type(), element.data(), 1, options);
  detail::fill(to, element.data());
  to.storage().set_dirty(true);
}

void DataBuffer::copy_at_stride(const Slice& to, const DataBuffer& source, const Slice& from,
                                const ConvertOptions& options) const {
  const Stretch target = writable(*this, completed(to, from));
  const Stretch origin = readable(source, completed(from, to));
  check_convertible(origin.type(), target.type(), options);
  if (origin.length != target.length) {
    fail(ErrorCode::invalid_argument, "cannot copy {} elements into {}; the lengths must be equal", origin.length,
         target.length);
  }
  follow_copy(origin, target);
  transfer(origin, target, options);
  target.storage().set_dirty(true);
}

void DataBuffer::concatenate(const std::vector<DataBuffer>& sources, const ConvertOptions& options) const {
  std::vector<Piece> pieces;
  pieces.reserve(sources.size());
  for (const DataBuffer& source : sources) pieces.push_back({source});
  concatenate_slices(pieces, options);
}

void DataBuffer::concatenate_slices(const std::vector<Piece>& pieces, const ConvertOptions& options) const {
  const Stretch all = writable(*this, everything);
  std::vector<Stretch> sources;
  sources.reserve(pieces.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) sources.push_back(checked_piece(i, pieces[i], all.type(), options));
  check_total(sources, all.length);

  // A piece that this call overwrites is saved first, so that running out of memory for that changes nothing.
  std::list<detail::Snapshot> saved;
  std::int64_t end = 0;
  for (Stretch& piece : sources) {
    follow_copy(piece, all.part(end, piece.length));
    end += piece.length;
    if (piece.overlaps(all.part(0, end))) piece = saved.emplace_back(piece).stretch();
  }

  std::int64_t done = 0;
  for (const Stretch& piece : sources) {
    transfer(piece, all.part(done, piece.length), options);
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

DataBuffer DataBuffer::cast(DataType type, const ConvertOptions& options) const {
  const Stretch from = readable(*this, everything);
  check_convertible(from.type(), type, options);
  DataBuffer result = backend().allocate(type, from.length);
  follow_copy(from, writable(result, everything));
  transfer(from, writable(result, everything), options);
  return result;
}

}  // namespace sheaf
