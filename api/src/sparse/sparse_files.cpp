// A BlockSparse in a Matrix Market file, of which only the first rank sees the bytes.
#include <fmt/compile.h>

#include <array>
#include <cmath>
#include <iterator>
#include <optional>

#include "files/matrix_market.hpp"
#include "sparse/assembly.hpp"
#include "sparse/delivery.hpp"
#include "sparse/matrix.hpp"

namespace sheaf {
namespace detail::sparse {
namespace {

Frame frame_of_file(const Grid& grid, const MatrixMarketParser* parser, const MatrixReading& reading) {
  std::array<std::uint64_t, 3> facts{};
  if (parser != nullptr) {
    facts = {static_cast<std::uint64_t>(parser->rows()), static_cast<std::uint64_t>(parser->cols()),
             parser->is_complex() ? 1U : 0U};
  }
  detail::state_of(grid).sum(facts);
  const auto [rows, cols, complex] = facts;
  const std::vector row_blocks = repeat_blocks(reading.row_blocks, static_cast<std::int64_t>(rows));
  const std::vector col_blocks = repeat_blocks(reading.col_blocks.empty() ? reading.row_blocks : reading.col_blocks,
                                               static_cast<std::int64_t>(cols));
  const DataType type = reading.type.value_or(complex != 0 ? DataType::complex128 : DataType::f64);
  return make_frame("read_matrix_market", grid, type, {row_blocks, col_blocks});
}

/// Reads some more of the file, if this rank has it, and takes in this rank's share. False once the file has ended.
bool read_share(const Frame& frame, MatrixMarketParser* parser, Entries& own, std::vector<UpperEntry>& own_uppers) {
  constexpr std::int64_t lines_at_a_time = 1 << 14;
  if (frame.grid->is_alone()) return parser->read(INT64_MAX, own, own_uppers);
  Entries entries;
  std::vector<UpperEntry> uppers;
  const bool more = parser != nullptr && parser->read(lines_at_a_time, entries, uppers);
  send_entries(frame, entries, own);
  Entries places;
  for (const UpperEntry& upper : uppers) {
    places.rows.push_back(upper.row);
    places.cols.push_back(upper.col);
  }
  send_items(*frame.grid, uppers, owners_of(frame, places), own_uppers);
  return frame.grid->total(more ? 1 : 0) != 0;
}

/// Entries that are finite may overflow as they add up, or in f32.
void require_finite(const Piece& piece, std::string_view name) {
  read_on_host(piece, [&](const HostBlock& block) {
    for_each_entry(block, is_complex(piece.frame.type),
                   [&](std::int64_t row, std::int64_t col, double real, double imaginary) {
                     if (std::isfinite(real) && std::isfinite(imaginary)) return;
                     fail(ErrorCode::invalid_argument, "{}: entry ({}, {}) overflows {}", name, row + 1, col + 1,
                          name_of(piece.frame.type));
                   });
  });
}

Piece read_piece(const Grid& grid, const std::string& path, const MatrixReading& reading) {
  MatrixNeeds needs = reading.needs;
  needs.real = needs.real || (reading.type && !is_complex(*reading.type));
  std::optional<text::Reader> file;
  std::unique_ptr<MatrixMarketParser> parser;
  if (grid.rank() == 0) parser = std::make_unique<MatrixMarketParser>(file.emplace(path), needs);
  detail::state_of(grid).require_same("read_matrix_market");

  const Frame frame = frame_of_file(grid, parser.get(), reading);
  Entries own;
  std::vector<UpperEntry> uppers;
  while (read_share(frame, parser.get(), own, uppers)) {
  }
  const std::string name = path == "-" ? "standard input" : path;
  if (const auto fault = fault_of_both_halves(own, uppers)) fail(ErrorCode::invalid_argument, "{}: {}", name, *fault);
  Piece piece = assembled(frame, own);
  if (needs.finite) require_finite(piece, name);
  return piece;
}

std::uint64_t count_entries(const Piece& piece) {
  std::uint64_t count = 0;
  read_on_host(piece, [&](const HostBlock& block) {
    for_each_entry(block, is_complex(piece.frame.type), [&](auto...) { ++count; });
  });
  return piece.frame.grid->total(count);
}

/// Stretches of block rows, of which each is a small part of what a rank holds.
Numbers stretches_to_write(const Piece& piece) {
  const Frame& frame = piece.frame;
  if (frame.grid->is_alone()) return {0, frame.rows->count()};
  std::vector<std::uint64_t> weights(frame.rows->count());
  piece.pattern->for_each(
      [&](std::uint32_t row, std::uint32_t col, std::uint32_t) { weights[row] += frame.elements_of(row, col); });
  frame.grid->sum(weights);
  return cut_evenly(weights, std::size_t{8} * frame.grid->size());
}

/// On all but the first rank, `sink` gets only the header.
void write_piece(const Piece& piece, const OutputFile::Sink& sink) {
  const bool complex = is_complex(piece.frame.type);
  std::string text =
      fmt::format("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n", complex ? "complex" : "real",
                  piece.frame.rows->length(), piece.frame.cols->length(), count_entries(piece));
  const auto write_entry = [&](std::int64_t row, std::int64_t col, double real, double imaginary) {
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("{} {} {}"), row + 1, col + 1, real);
    if (complex) fmt::format_to(std::back_inserter(text), FMT_COMPILE(" {}"), imaginary);
    text += '\n';
    if (text.size() < 1U << 16U) return;
    sink(std::as_bytes(std::span(text)));
    text.clear();
  };
  const Numbers cuts = stretches_to_write(piece);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    read_on_host(delivered(piece, to_first_rank(), {.first_row = cuts[i], .end_row = cuts[i + 1]}),
                 [&](const HostBlock& block) { for_each_entry(block, complex, write_entry); });
  }
  sink(std::as_bytes(std::span(text)));
}

}  // namespace
}  // namespace detail::sparse

namespace sparse = detail::sparse;

BlockSparse read_matrix_market(const Grid& grid, const std::string& path, const MatrixReading& reading) {
  return sparse::new_matrix(detail::state_of(grid), [&] { return sparse::read_piece(grid, path, reading); });
}

void write_matrix_market(const BlockSparse& matrix, const std::string& path) {
  detail::GridState& grid = sparse::grid_of({&matrix});
  grid.together([&] {
    const sparse::Piece& piece = sparse::enter("write_matrix_market", matrix);
    if (grid.rank() != 0) return sparse::write_piece(piece, [](std::span<const std::byte>) {});
    OutputFile(path).save([&](const OutputFile::Sink& sink) { sparse::write_piece(piece, sink); });
  });
}

}  // namespace sheaf
