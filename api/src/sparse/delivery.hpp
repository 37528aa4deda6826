// Sending blocks, and entries, to the ranks that need them. All of it is collective.
#pragma once

#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "sparse/piece.hpp"

namespace sheaf::detail::sparse {

/// A block goes to each rank of its group. Groups are numbers below the number of ranks.
struct Routing {
  std::function<int(std::uint32_t row, std::uint32_t col)> group_of_block;
  std::function<int(int rank)> group_of_rank;
};

Routing to_owners(const Frame& frame);
Routing to_everyone();
Routing to_first_rank();
/// To all ranks of the grid's row, or column, that holds the block's row, or column.
Routing to_grid_rows(const Frame& frame);
Routing to_grid_cols(const Frame& frame);

/// The blocks of an area, on their way from all ranks. Their values travel only if `piece` has some.
///
/// A rank packs a *parcel* for each group, and sends its labels and values to each rank of that group. What arrives
/// lands in one buffer, in the order of the senders.
class Delivery {
 public:
  Delivery(const Piece& piece, const Routing& routing, const Area& area, bool with_norms = false);
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

  void advance() const { messages_.advance(); }
  /// Waits for the blocks. If all are this rank's own, they are not copied.
  [[nodiscard]] Piece finish();

 private:
  struct Parcel {
    std::vector<Label> labels;
    Numbers numbers;
    std::uint64_t elements = 0;
    Mapping<const std::byte> values;
  };

  void fill_parcels(const Piece& piece, const Routing& routing, const Area& area);
  std::vector<Message> pack(const Piece& piece, const Routing& routing);
  std::vector<Message> make_room(const Piece& piece, const Parcel& own, std::span<const std::uint64_t> counts);

  Frame frame_;
  Layout layout_;
  bool with_norms_;
  std::vector<Parcel> parcels_;
  std::vector<Label> labels_;
  Matrices own_blocks_;  // where nothing else arrives
  DataBuffer values_;
  Mapping<std::byte> arriving_;
  InFlight messages_;
};

/// The same, without doing other work meanwhile.
Piece delivered(const Piece& piece, const Routing& routing, const Area& area = {});

/// Sends each item to its rank, and appends what arrives, in the order of the senders.
template <class T>
void send_items(GridState& grid, const std::vector<T>& items, std::span<const int> ranks, std::vector<T>& arrived) {
  std::vector<std::vector<T>> parcels(grid.size());
  for (std::size_t i = 0; i < items.size(); ++i) parcels[ranks[i]].push_back(items[i]);
  std::vector<std::uint64_t> counts(grid.size());
  for (int rank = 0; rank < grid.size(); ++rank) counts[rank] = parcels[rank].size();
  grid.swap_parts(counts);

  std::size_t next = arrived.size();
  arrived.resize(std::accumulate(counts.begin(), counts.end(), next));
  std::vector<Message> sends;
  std::vector<Message> receives;
  for (int rank = 0; rank < grid.size(); next += counts[rank++]) {
    const std::span place = std::span(arrived).subspan(next, counts[rank]);
    if (rank == grid.rank()) {
      std::ranges::copy(parcels[rank], place.begin());
    } else {
      sends.push_back({rank, std::as_writable_bytes(std::span(parcels[rank]))});
      receives.push_back({rank, std::as_writable_bytes(place)});
    }
  }
  grid.send(std::move(sends), std::move(receives)).wait();
}

}  // namespace sheaf::detail::sparse
