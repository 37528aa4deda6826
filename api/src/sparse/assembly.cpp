#include "sparse/assembly.hpp"

#include <numeric>
#include <utility>

#include "sparse/delivery.hpp"
#include "support/radix_sort.hpp"

namespace sheaf::detail::sparse {
namespace {

/// Calls `visit(entry, block row, block column)` for each entry.
void locate(const Frame& frame, const Entries& entries, const auto& visit) {
  std::uint32_t row = 0;
  std::uint32_t col = 0;
  for (std::size_t i = 0; i < entries.rows.size(); ++i) {
    row = frame.rows->block_of(entries.rows[i], row);
    col = frame.cols->block_of(entries.cols[i], col);
    visit(i, row, col);
  }
}

Pattern pattern_of(const Frame& frame, const Entries& entries) {
  std::vector<std::uint64_t> places;
  locate(frame, entries, [&](std::size_t, std::uint64_t row, std::uint32_t col) {
    const std::uint64_t place = row << 32U | col;
    if (places.empty() || places.back() != place) places.push_back(place);
  });
  radix_sort(places, std::identity());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  Room(frame).require(static_cast<double>(places.size()), 0);

  Pattern pattern{Numbers(frame.rows->count() + 1), {}};
  pattern.cols.reserve(places.size());
  for (const std::uint64_t place : places) {
    ++pattern.starts[(place >> 32U) + 1];
    pattern.cols.push_back(static_cast<std::uint32_t>(place));
  }
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  return pattern;
}

/// `values` are the piece's elements in f64, of which a complex one is two.
void add_entries(const Piece& piece, const Entries& entries, std::span<double> values) {
  const Frame& frame = piece.frame;
  const std::int64_t parts = is_complex(frame.type) ? 2 : 1;
  std::pair<std::uint32_t, std::uint32_t> last{UINT32_MAX, 0};
  std::int64_t offset = 0;
  locate(frame, entries, [&](std::size_t i, std::uint32_t row, std::uint32_t col) {
    if (last != std::pair(row, col)) offset = piece.blocks[piece.pattern->first_from(row, col)].offset();
    last = {row, col};
    const std::int64_t element = offset + (entries.rows[i] - frame.rows->start(row)) * frame.cols->size(col) +
                                 (entries.cols[i] - frame.cols->start(col));
    values[element * parts] += entries.values[i];
    if (!entries.imaginary.empty()) values[element * parts + 1] += entries.imaginary[i];
  });
}

}  // namespace

std::vector<int> owners_of(const Frame& frame, const Entries& entries) {
  std::vector<int> owners(entries.rows.size());
  locate(frame, entries,
         [&](std::size_t i, std::uint32_t row, std::uint32_t col) { owners[i] = frame.owner(row, col); });
  return owners;
}

void send_entries(const Frame& frame, const Entries& entries, Entries& arrived) {
  GridState& grid = *frame.grid;
  const std::vector<int> owners = owners_of(frame, entries);
  send_items(grid, entries.rows, owners, arrived.rows);
  send_items(grid, entries.cols, owners, arrived.cols);
  send_items(grid, entries.values, owners, arrived.values);
  if (!is_complex(frame.type)) return;
  const std::vector<double> zeros(entries.imaginary.empty() ? owners.size() : 0);
  send_items(grid, entries.imaginary.empty() ? zeros : entries.imaginary, owners, arrived.imaginary);
}

Piece assembled(const Frame& frame, const Entries& entries) {
  Piece piece = new_piece(frame, pattern_of(frame, entries));
  const DataBuffer& buffer = piece.blocks.buffer();
  const DataType wide = is_complex(frame.type) ? DataType::complex128 : DataType::f64;
  const DataBuffer sums = frame.type == wide ? buffer : frame.backend().allocate(wide, buffer.length());
  Mapping mapping = sums.map<std::byte>();
  std::ranges::fill(mapping, std::byte{0});
  add_entries(piece, entries, {reinterpret_cast<double*>(mapping.data()), mapping.size() / sizeof(double)});
  mapping.unmap();
  if (frame.type != wide) buffer.assign(sums);
  return piece;
}

}  // namespace sheaf::detail::sparse
