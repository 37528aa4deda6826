// Listing a product's gemms, and running them.
#include <cstdlib>
#include <utility>

#include "sparse/local_product.hpp"

namespace sheaf::detail::sparse {
namespace {

/// The gemms of one part. A device needs many to be busy. On the host, their lists should stay in the cores' caches.
std::size_t part_size_for(const Backend& backend) {
  constexpr std::size_t on_a_device = 1U << 19U;
  constexpr std::size_t for_a_thread = 1U << 15U;
  if (!backend.host_addressable()) return on_a_device;
  const std::size_t threads = std::strtoul(backend.property("threads").c_str(), nullptr, 10);
  return std::clamp(threads * for_a_thread, for_a_thread, on_a_device);
}

class GemmList {
 public:
  GemmList(const Sums& sums, const Factors& factors)
      : sums_(sums),
        factors_(factors),
        part_size_(part_size_for(sums.c.frame.backend())),
        number_in_row_(sums.c.frame.cols->count(), no_block),
        cleared_(sums.initialised ? sums.c.size() : 0) {}

  void run(const std::function<void()>& meanwhile) {
    const Pattern& a = *factors_.a.pattern;
    const Pattern& c = *sums_.c.pattern;
    const auto submit_if = [&](bool is_due, std::uint32_t row) {
      if (!is_due) return;
      submit(c.starts[row + 1]);
      meanwhile();
    };
    for (std::uint32_t row = 0; row < a.row_count(); ++row) {
      const std::span cols = a.row(row).empty() ? a.row(row) : c.row(row);
      for (std::uint32_t i = 0; i < cols.size(); ++i) number_in_row_[cols[i]] = c.starts[row] + i;
      for (std::uint32_t p = a.starts[row]; p < a.starts[row + 1]; ++p) {
        factors_.limits.empty() ? list<false>(row, p) : list<true>(row, p);
        submit_if(listed_ >= 2 * part_size_, row);  // A cut inside a row shortens its chains.
      }
      for (const std::uint32_t col : cols) number_in_row_[col] = no_block;
      submit_if(listed_ >= part_size_ || c.starts[row + 1] >= cleared_ + part_size_, row);
    }
    submit(c.size());
    running_.wait();
  }

 private:
  static constexpr std::uint32_t no_block = UINT32_MAX;

  /// The gemms of one block of a. Each is written down, and then counted or not, since a branch would be guesswork.
  template <bool Filters>
  void list(std::uint32_t row, std::uint32_t a_number) {
    const Pattern& b = *factors_.b.pattern;
    const std::uint32_t k = factors_.a.pattern->cols[a_number];
    if (const std::size_t room = listed_ + b.row(k).size(); room > c_numbers_.size()) {
      for (Numbers* numbers : {&a_numbers_, &b_numbers_, &c_numbers_}) numbers->resize(room + room / 2);
    }
    const Frame& frame = sums_.c.frame;
    const std::span widths = frame.cols->sizes();
    std::size_t next = listed_;
    std::int64_t width = 0;
    for (std::uint32_t q = b.starts[k], end = b.starts[k + 1]; q < end; ++q) {
      const std::uint32_t col = b.cols[q];
      const std::uint32_t c_number = number_in_row_[col];
      a_numbers_[next] = a_number;
      b_numbers_[next] = q;
      c_numbers_[next] = c_number;
      const bool counts = c_number != no_block && !(Filters && factors_.skips(row, a_number, q));
      next += counts ? 1 : 0;
      width += counts ? widths[col] : 0;
    }
    listed_ = next;
    const double flops_per_term = is_complex(frame.type) ? 8 : 2;
    sums_.stats.flops += flops_per_term * static_cast<double>(frame.rows->size(row) * factors_.b.frame.rows->size(k)) *
                         static_cast<double>(width);
  }

  /// The gemms reach c's blocks up to `end`. On a device, one part runs while the host lists and prepares the next.
  void submit(std::uint32_t end) {
    const auto listed = [&](const Piece& piece, const Numbers& numbers) {
      return piece.blocks.select(std::span(numbers).first(listed_));
    };
    Batch batch;
    if (cleared_ < end) batch.add(each::Fill{.x = stretch_of(sums_.c.blocks, std::exchange(cleared_, end), end)});
    batch.add(each::Gemm{.a = listed(factors_.a, a_numbers_),
                         .b = listed(factors_.b, b_numbers_),
                         .c = listed(sums_.c, c_numbers_),
                         .beta = 1});
    sums_.stats.gemms += std::exchange(listed_, 0);
    if (!batch.empty()) std::exchange(running_, sums_.c.frame.backend().executor().submit(batch)).wait();
  }

  const Sums& sums_;
  const Factors& factors_;
  std::size_t part_size_;
  Numbers number_in_row_;  // c's block in each column of the present row
  std::uint32_t cleared_;  // the number of c's next block that holds nothing yet
  std::size_t listed_ = 0;
  Numbers a_numbers_, b_numbers_, c_numbers_;
  Event running_;
};

}  // namespace

void accumulate(const Sums& sums, const Factors& factors, const std::function<void()>& meanwhile) {
  GemmList(sums, factors).run(meanwhile);
}

}  // namespace sheaf::detail::sparse
