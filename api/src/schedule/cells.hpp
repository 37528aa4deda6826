// Numbers the written memory of a batch, in pieces that no write divides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/overlap.hpp"

namespace sheaf::detail {

/// The cells from `begin` up to, but not including, `end`.
struct CellRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
};

/// An item's read or write of one operand.
struct CellAccess {
  Interval keys;
  CellRange cells;
  bool writes = false;
};

/// Cuts memory at both ends of each write. The pieces that some write covers are the cells, so an interval meets one
/// of the writes exactly if the two have a cell in common.
class Cells {
 public:
  /// The writes are sorted by `begin`, and none is empty.
  explicit Cells(const std::vector<Interval>& writes);

  [[nodiscard]] std::size_t size() const { return pieces_.back().cells_before; }

  /// From the lowest written byte to the highest.
  [[nodiscard]] Interval bounds() const { return bounds_; }

  /// Sets the cells that each access meets; none if nobody writes there. Its keys must meet `bounds()`.
  void locate(std::span<CellAccess> accesses);

 private:
  /// Ends where the next begins.
  struct Piece {
    std::uint64_t begin;
    std::size_t cells_before;
  };

  /// Up to `page_size` consecutive pieces, whose addresses are divided into `page_size` equal buckets at most. Pages
  /// adapt to buffers that lie far apart, where one table over all addresses would not.
  struct Page {
    std::uint64_t begin;
    unsigned shift;
    std::size_t first_bucket;
  };
  static constexpr std::size_t page_size = std::size_t{1} << 14U;

  /// Where to search for an address.
  struct Lead {
    const Piece* page;
    const std::uint16_t* bucket;

    [[nodiscard]] const Piece* piece_at(std::uint64_t address) const;
  };

  void cut(const std::vector<Interval>& writes);
  void add_page(std::size_t first, std::size_t last);
  [[nodiscard]] Lead lead_to(std::uint64_t address) const;
  [[nodiscard]] const Piece* search_from(const Piece* first, std::uint64_t address) const;

  std::vector<Piece> pieces_;  // The last marks the end.
  std::vector<Page> pages_;
  std::vector<std::uint16_t> buckets_;  // The piece, counted within its page, that holds each bucket's first address.
  Interval bounds_;
  std::vector<Lead> leads_;  // Scratch space for `locate`.
};

}  // namespace sheaf::detail
