#include "sparse/piece.hpp"

#include <unistd.h>

#include <fstream>
#include <iterator>
#include <numeric>
#include <utility>

#include "sets/members.hpp"
#include "support/radix_sort.hpp"

namespace sheaf::detail::sparse {
namespace {

/// What is read or measured at a time, so that the plans and the host's copy stay small.
constexpr std::uint32_t blocks_at_a_time = 1U << 15U;
constexpr std::int64_t elements_at_a_time = std::int64_t{1} << 20;

/// The machine's, or a container's limit if that is less.
double host_memory() {
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  double limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(physical, limit) : physical;
}

void visit_on_host(const Piece& piece, std::span<const Label> labels, std::uint32_t first,
                   const std::function<void(const HostBlock&)>& visit) {
  const Frame& frame = piece.frame;
  const Matrices packed = Shapes(frame, labels).allocate(frame, Layout::row_major);
  run(frame, each::Copy{.from = stretch_of(piece.blocks, first, first + labels.size()), .to = packed});

  const DataType wide = is_complex(frame.type) ? DataType::complex128 : DataType::f64;
  const Mapping mapping = (frame.type == wide ? packed.buffer() : packed.buffer().cast(wide)).map<const std::byte>();
  const auto* values = reinterpret_cast<const double*>(mapping.data());
  for (const auto [row, col, norm] : labels) {
    HostBlock block{
        row, col, frame.rows->start(row), frame.cols->start(col), frame.rows->size(row), frame.cols->size(col)};
    block.values = {values, block.rows * block.cols * size_of(wide) / sizeof(double)};
    values += block.values.size();
    visit(block);
  }
}

}  // namespace

std::optional<std::uint32_t> Pattern::find(std::uint32_t row, std::uint32_t col) const {
  const std::uint32_t number = first_from(row, col);
  return number < starts[row + 1] && cols[number] == col ? std::optional(number) : std::nullopt;
}

Pattern united(const Pattern& x, const Pattern& y) {
  Pattern both{{0}, {}};
  for (std::uint32_t row = 0; row < x.row_count(); ++row) {
    std::ranges::set_union(x.row(row), y.row(row), std::back_inserter(both.cols));
    both.starts.push_back(static_cast<std::uint32_t>(both.cols.size()));
  }
  return both;
}

Numbers numbers_within(const Pattern& whole, const Pattern& part) {
  Numbers numbers;
  numbers.reserve(part.size());
  for (std::uint32_t row = 0; row < part.row_count(); ++row) {
    std::uint32_t number = whole.starts[row];
    for (const std::uint32_t col : part.row(row)) {
      while (whole.cols[number] != col) ++number;
      numbers.push_back(number);
    }
  }
  return numbers;
}

// The system lends more memory than it has, and kills the process that then uses it.
Room::Room(const Frame& frame) {
  static const double memory = host_memory();
  free_bytes_ = memory / frame.grid->ranks_on_node();
  if (!frame.backend().host_addressable()) return;
  bytes_per_element_ = static_cast<double>(size_of(frame.type));
  free_bytes_ = std::max(free_bytes_ - static_cast<double>(frame.backend().live_bytes()), 1e8);
}

void Room::require(double blocks, double elements) const {
  constexpr double bytes_per_block = 28;  // in the pattern, the shapes and the set
  if (blocks > max_members) {
    fail(ErrorCode::out_of_memory, "the matrix would have {:.0f} blocks or more; a rank holds at most {}", blocks,
         max_members);
  }
  const double bytes = blocks * bytes_per_block + elements * bytes_per_element_;
  if (bytes <= free_bytes_) return;
  fail(ErrorCode::out_of_memory, "the matrix would need {:.1f} GB of memory or more, and {:.1f} GB are left",
       bytes / 1e9 + 0.05, free_bytes_ / 1e9 - 0.05);
}

Shapes::Shapes(const Frame& frame, const Pattern& pattern) : heights_(pattern.size()), widths_(pattern.size()) {
  const std::span heights = frame.rows->sizes();
  const std::span widths = frame.cols->sizes();
  pattern.for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
    heights_[number] = heights[row];
    widths_[number] = widths[col];
  });
}

Shapes::Shapes(const Frame& frame, std::span<const Label> labels) : heights_(labels.size()), widths_(labels.size()) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    heights_[i] = frame.rows->sizes()[labels[i].row];
    widths_[i] = frame.cols->sizes()[labels[i].col];
  }
}

Matrices Shapes::allocate(const Frame& frame, Layout layout) const {
  std::int64_t elements = 0;
  for (std::size_t i = 0; i < heights_.size(); ++i)
    elements = std::min(elements + std::int64_t{heights_[i]} * widths_[i], INT64_MAX / 2);
  Room(frame).require(static_cast<double>(heights_.size()), static_cast<double>(elements));
  return frame.backend().allocate(frame.type, elements).matrices(packed(layout));
}

Piece new_piece(const Frame& frame, Pattern pattern, Layout layout) {
  Matrices blocks = Shapes(frame, pattern).allocate(frame, layout);
  return {frame, std::make_shared<const Pattern>(std::move(pattern)), std::move(blocks), layout};
}

Piece sorted_piece(const Frame& frame, std::span<const Label> labels, const Matrices& blocks, Layout layout,
                   bool with_norms) {
  Room(frame).require(static_cast<double>(labels.size()), 0);
  Numbers order(labels.size());
  std::iota(order.begin(), order.end(), 0U);
  radix_sort(order, [&](std::uint32_t i) { return std::uint64_t{labels[i].row} << 32U | labels[i].col; });

  Pattern pattern{Numbers(frame.rows->count() + 1), {}};
  std::vector<double> norms;
  pattern.cols.reserve(order.size());
  for (const std::uint32_t i : order) {
    ++pattern.starts[labels[i].row + 1];
    pattern.cols.push_back(labels[i].col);
    if (with_norms) norms.push_back(labels[i].norm);
  }
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  const bool stays = !blocks || std::ranges::is_sorted(order);
  return {frame, std::make_shared<const Pattern>(std::move(pattern)), stays ? blocks : blocks.select(order), layout,
          std::move(norms)};
}

Piece transposed_view(const Piece& piece) {
  std::vector<Label> labels;
  labels.reserve(piece.size());
  piece.pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t) { labels.push_back({col, row}); });
  const Layout flipped = piece.layout == Layout::row_major ? Layout::column_major : Layout::row_major;
  return sorted_piece(piece.frame.transposed(), labels, piece.blocks.transposed(), flipped);
}

Piece conjugated_if(bool conjugates, Piece piece) {
  if (conjugates && piece.blocks) piece.blocks = piece.blocks.conjugated();
  return piece;
}

Piece part_of(const Piece& piece, const std::function<bool(std::uint32_t, std::uint32_t, std::uint32_t)>& keep) {
  Pattern pattern{Numbers(piece.pattern->starts.size()), {}};
  Numbers kept;
  piece.pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
    if (!keep(row, col, number)) return;
    ++pattern.starts[row + 1];
    pattern.cols.push_back(col);
    kept.push_back(number);
  });
  if (kept.size() == piece.size()) return piece;
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  return {piece.frame, std::make_shared<const Pattern>(std::move(pattern)), piece.blocks.select(kept), piece.layout};
}

Piece copy_of(const Piece& piece, Layout layout) {
  Piece copy{piece.frame, piece.pattern, Shapes(piece.frame, *piece.pattern).allocate(piece.frame, layout), layout};
  run(piece.frame, each::Copy{.from = piece.blocks, .to = copy.blocks});
  return copy;
}

Matrices stretch_of(const Matrices& set, std::uint32_t first, std::uint32_t end) {
  if (end - first == set.size()) return set;
  Numbers numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return set.select(numbers);
}

std::vector<double> norms_of(const Piece& piece) {
  const DataBuffer norms = piece.frame.backend().allocate(part_type(piece.frame.type), piece.size());
  for (std::uint32_t first = 0; first < piece.size(); first += blocks_at_a_time) {
    const std::uint32_t count = std::min(blocks_at_a_time, piece.size() - first);
    run(piece.frame, each::Norm2{.x = stretch_of(piece.blocks, first, first + count),
                                 .result = norms.view({first, count}).matrices({.rows = 1, .count = count})});
  }
  return norms.to_vector<double>();
}

void read_on_host(const Piece& piece, const std::function<void(const HostBlock&)>& visit) {
  std::vector<Label> labels;
  std::int64_t elements = 0;
  piece.pattern->for_each([&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
    labels.push_back({row, col});
    elements += piece.frame.elements_of(row, col);
    if (labels.size() < blocks_at_a_time && elements < elements_at_a_time && number + 1 < piece.size()) return;
    visit_on_host(piece, labels, number + 1 - labels.size(), visit);
    labels.clear();
    elements = 0;
  });
}

}  // namespace sheaf::detail::sparse
