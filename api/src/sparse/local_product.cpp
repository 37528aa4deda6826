#include "sparse/local_product.hpp"

#include <bit>
#include <cstdlib>
#include <utility>

namespace sheaf::detail::sparse {
namespace {

/// Block columns, as bits. Taking them out costs time only for the words that hold some.
class ColumnSet {
 public:
  explicit ColumnSet(std::uint32_t columns) : words_(columns / 64 + 1) {}

  void add(std::uint32_t col) {
    std::uint64_t& word = words_[col / 64];
    if (word == 0) used_.push_back(col / 64);
    word |= std::uint64_t{1} << (col % 64);
  }

  /// Appends them in ascending order, and leaves the set empty.
  void move_to(Numbers& cols) {
    std::ranges::sort(used_);
    for (const std::uint32_t place : used_) {
      for (std::uint64_t word = std::exchange(words_[place], 0); word != 0; word &= word - 1)
        cols.push_back(64 * place + std::countr_zero(word));
    }
    used_.clear();
  }

 private:
  std::vector<std::uint64_t> words_;
  Numbers used_;
};

double width_of(std::span<const std::uint32_t> cols, const Partition& partition) {
  std::int64_t width = 0;
  for (const std::uint32_t col : cols) width += partition.size(col);
  return static_cast<double>(width);
}

/// Without a filter, a row of the product holds each row of b that it meets. That refuses most products that are far
/// too large, in much less time than finding their pattern takes.
void require_room_for_widest(const Piece& a, const Piece& b, const Room& room) {
  std::vector<double> widths(b.pattern->row_count());
  for (std::uint32_t k = 0; k < widths.size(); ++k) widths[k] = width_of(b.pattern->row(k), *b.frame.cols);
  double blocks = 0;
  double elements = 0;
  for (std::uint32_t row = 0; row < a.pattern->row_count(); ++row) {
    std::size_t most = 0;
    double widest = 0;
    for (const std::uint32_t k : a.pattern->row(row)) {
      most = std::max(most, b.pattern->row(k).size());
      widest = std::max(widest, widths[k]);
    }
    blocks += static_cast<double>(most);
    elements += static_cast<double>(a.frame.rows->size(row)) * widest;
  }
  room.require(blocks, elements);
}

/// A NaN is below nothing, so it is kept.
bool is_skipped(const Factors& factors, std::uint32_t row, std::uint32_t a_number, std::uint32_t b_number) {
  return factors.a.norms[a_number] * factors.b.norms[b_number] < factors.limits[row];
}

void add_columns(const Factors& factors, std::uint32_t row, ColumnSet& columns) {
  const Pattern& a = *factors.a.pattern;
  const Pattern& b = *factors.b.pattern;
  const bool filters = !factors.limits.empty();
  for (std::uint32_t p = a.starts[row]; p < a.starts[row + 1]; ++p) {
    for (std::uint32_t q = b.starts[a.cols[p]], end = b.starts[a.cols[p] + 1]; q < end; ++q) {
      if (!filters || !is_skipped(factors, row, p, q)) columns.add(b.cols[q]);
    }
  }
}

/// The gemms of one part. A device needs many to be busy. On the host, their plan should stay in the cores' caches.
std::size_t part_size_for(const Backend& backend) {
  if (const char* x = std::getenv("PART")) return std::atoi(x);
  constexpr std::size_t on_a_device = 1U << 19U;
  constexpr std::size_t for_a_thread = 1U << 14U;
  if (!backend.host_addressable()) return on_a_device;
  const std::size_t threads = std::strtoul(backend.property("threads").c_str(), nullptr, 10);
  return std::clamp(threads * for_a_thread, for_a_thread, on_a_device);
}

}  // namespace

Pattern widened(const Pattern& pattern, const Factors& factors) {
  const Room room(factors.a.frame);
  if (factors.limits.empty()) require_room_for_widest(factors.a, factors.b, room);

  const Partition& cols = *factors.b.frame.cols;
  Pattern wide{{0}, {}};
  ColumnSet columns(cols.count());
  double elements = 0;
  for (std::uint32_t row = 0; row < pattern.row_count(); ++row) {
    if (factors.a.pattern->row(row).empty()) {
      wide.cols.insert(wide.cols.end(), pattern.row(row).begin(), pattern.row(row).end());
    } else {
      for (const std::uint32_t col : pattern.row(row)) columns.add(col);
      add_columns(factors, row, columns);
      columns.move_to(wide.cols);
      const double width = width_of(std::span(wide.cols).subspan(wide.starts.back()), cols);
      elements += static_cast<double>(factors.a.frame.rows->size(row)) * width;
      room.require(static_cast<double>(wide.cols.size()), elements);
    }
    wide.starts.push_back(static_cast<std::uint32_t>(wide.cols.size()));
  }
  return wide;
}

Accumulator::Accumulator(const Piece& c, double alpha, bool initialised, ProductStats& stats)
    : c_(c),
      alpha_(alpha),
      stats_(stats),
      part_size_(part_size_for(c.frame.backend())),
      initialised_(initialised ? c.size() : 0),
      number_in_row_(c.frame.cols->count(), no_block) {}

void Accumulator::add(const Factors& factors, const std::function<void()>& meanwhile) {
  const Pattern& a = *factors.a.pattern;
  const Pattern& c = *c_.pattern;
  const auto submit_if = [&](bool is_full, std::uint32_t end_row) {
    if (!is_full) return;
    submit(factors, end_row);
    meanwhile();
  };
  for (std::uint32_t row = 0; row < a.row_count(); ++row) {
    if (a.row(row).empty()) continue;
    for (std::uint32_t number = c.starts[row]; number < c.starts[row + 1]; ++number)
      number_in_row_[c.cols[number]] = number;
    for (std::uint32_t p = a.starts[row]; p < a.starts[row + 1]; ++p) {
      factors.limits.empty() ? list<false>(factors, row, p) : list<true>(factors, row, p);
      submit_if(listed_ >= 4 * part_size_, row + 1);  // A cut inside a row shortens its chains.
    }
    for (const std::uint32_t col : c.row(row)) number_in_row_[col] = no_block;
    submit_if(listed_ >= part_size_, row + 1);
  }
  submit(factors, a.row_count());
}

/// Lists the gemms of one block of a. Each is written down, and then counted or not, since a branch would be guesswork.
template <bool Filters>
void Accumulator::list(const Factors& factors, std::uint32_t row, std::uint32_t a_number) {
  const Pattern& b = *factors.b.pattern;
  const std::uint32_t k = factors.a.pattern->cols[a_number];
  if (const std::size_t room = listed_ + b.row(k).size(); room > c_numbers_.size()) {
    for (Numbers* numbers : {&a_numbers_, &b_numbers_, &c_numbers_}) numbers->resize(2 * room);
  }
  const std::span widths = c_.frame.cols->sizes();
  std::size_t next = listed_;
  std::int64_t width = 0;
  for (std::uint32_t q = b.starts[k], end = b.starts[k + 1]; q < end; ++q) {
    const std::uint32_t col = b.cols[q];
    const std::uint32_t c_number = number_in_row_[col];
    a_numbers_[next] = a_number;
    b_numbers_[next] = q;
    c_numbers_[next] = c_number;
    const bool counts = c_number != no_block && !(Filters && is_skipped(factors, row, a_number, q));
    next += counts ? 1 : 0;
    width += counts ? widths[col] : 0;
  }
  listed_ = next;
  stats_.flops +=
      2 * static_cast<double>(c_.frame.rows->size(row) * factors.b.frame.rows->size(k)) * static_cast<double>(width);
}

/// One part runs while the host lists and prepares the next.
void Accumulator::submit(const Factors& factors, std::uint32_t end_row) {
  Batch batch;
  if (const std::uint32_t end = c_.pattern->starts[end_row]; initialised_ < end)
    batch.add(each::Fill{.x = stretch_of(c_.blocks, std::exchange(initialised_, end), end)});
  const auto listed = [&](const Matrices& set, const Numbers& numbers) {
    return set.select(std::span(numbers).first(listed_));
  };
  batch.add(each::Gemm{.a = listed(factors.a.blocks, a_numbers_),
                       .b = listed(factors.b.blocks, b_numbers_),
                       .c = listed(c_.blocks, c_numbers_),
                       .alpha = alpha_,
                       .beta = 1});
  stats_.gemms += std::exchange(listed_, 0);
  if (!batch.empty()) std::exchange(running_, c_.frame.backend().executor().submit(batch)).wait();
}

}  // namespace sheaf::detail::sparse
