#include "sparse/delivery.hpp"

#include <utility>

namespace sheaf::detail::sparse {

Routing to_owners(const Frame& frame) {
  return {[frame](std::uint32_t row, std::uint32_t col) { return frame.owner(row, col); }, std::identity()};
}

Routing to_everyone() {
  return {[](std::uint32_t, std::uint32_t) { return 0; }, [](int) { return 0; }};
}

Routing to_first_rank() {
  return {[](std::uint32_t, std::uint32_t) { return 0; }, std::identity()};
}

Routing to_grid_rows(const Frame& frame) {
  return {[rows = frame.rows](std::uint32_t row, std::uint32_t) { return rows->grid_row(row); },
          [width = frame.grid->cols()](int rank) { return rank / width; }};
}

Routing to_grid_cols(const Frame& frame) {
  return {[cols = frame.cols](std::uint32_t, std::uint32_t col) { return cols->grid_col(col); },
          [width = frame.grid->cols()](int rank) { return rank % width; }};
}

Delivery::Delivery(const Piece& piece, const Routing& routing, const Area& area, bool with_norms)
    : frame_(piece.frame), layout_(piece.layout), with_norms_(with_norms), parcels_(frame_.grid->size()) {
  GridState& grid = *frame_.grid;
  fill_parcels(piece, routing, area);
  std::vector<std::uint64_t> counts;  // of blocks and of elements, for each rank
  for (int rank = 0; rank < grid.size(); ++rank) {
    const Parcel& parcel = parcels_[routing.group_of_rank(rank)];
    counts.insert(counts.end(), {parcel.labels.size(), parcel.elements});
  }
  grid.swap_parts(counts);
  std::vector<Message> sends = pack(piece, routing);
  messages_ = grid.send(std::move(sends), make_room(piece, parcels_[routing.group_of_rank(grid.rank())], counts));
}

void Delivery::fill_parcels(const Piece& piece, const Routing& routing, const Area& area) {
  const auto add = [&](std::uint32_t row, std::uint32_t col, std::uint32_t number) {
    Parcel& parcel = parcels_[routing.group_of_block(row, col)];
    parcel.labels.push_back({row, col, with_norms_ ? piece.norms[number] : 0});
    if (!piece.blocks) return;
    parcel.numbers.push_back(number);
    parcel.elements += frame_.elements_of(row, col);
  };
  piece.pattern->for_each(add, area);
}

std::vector<Message> Delivery::pack(const Piece& piece, const Routing& routing) {
  std::vector<Message> sends;
  for (int rank = 0; rank < frame_.grid->size(); ++rank) {
    if (rank == frame_.grid->rank()) continue;
    Parcel& parcel = parcels_[routing.group_of_rank(rank)];
    if (parcel.elements != 0 && parcel.values.empty()) {
      const Matrices packed = Shapes(frame_, parcel.labels).allocate(frame_, layout_);
      run(frame_, each::Copy{.from = piece.blocks.select(parcel.numbers), .to = packed});
      parcel.values = packed.buffer().map<const std::byte>();
    }
    sends.push_back({rank, std::as_writable_bytes(std::span(parcel.labels))});
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): what is sent is only read.
    sends.push_back({rank, {const_cast<std::byte*>(parcel.values.data()), parcel.values.size()}});
  }
  return sends;
}

std::vector<Message> Delivery::make_room(const Piece& piece, const Parcel& own, std::span<const std::uint64_t> counts) {
  const std::size_t ranks = counts.size() / 2;
  std::vector<std::int64_t> first_label{0};
  std::vector<std::int64_t> first_element{0};
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    first_label.push_back(first_label.back() + static_cast<std::int64_t>(counts[2 * rank]));
    first_element.push_back(first_element.back() + static_cast<std::int64_t>(counts[2 * rank + 1]));
  }
  Room(frame_).require(static_cast<double>(first_label.back()), static_cast<double>(first_element.back()));

  const auto self = static_cast<std::size_t>(frame_.grid->rank());
  labels_.resize(first_label.back());
  std::ranges::copy(own.labels, labels_.begin() + first_label[self]);
  if (piece.blocks) own_blocks_ = piece.blocks.select(own.numbers);
  if (piece.blocks && labels_.size() > own.labels.size()) {
    values_ = frame_.backend().allocate(frame_.type, first_element.back());
    const Matrices place = values_.view({first_element[self]}).matrices(Shapes(frame_, own.labels).packed(layout_));
    run(frame_, each::Copy{.from = own_blocks_, .to = place});
    arriving_ = values_.map<std::byte>();
  }

  std::vector<Message> receives;
  const std::size_t element = size_of(frame_.type);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    if (rank == self || counts[2 * rank] == 0) continue;
    const auto from = static_cast<int>(rank);
    receives.push_back({from, std::as_writable_bytes(std::span(labels_).subspan(first_label[rank], counts[2 * rank]))});
    receives.push_back({from, arriving_.span().subspan(first_element[rank] * element, counts[2 * rank + 1] * element)});
  }
  return receives;
}

Piece Delivery::finish() {
  messages_.wait();
  parcels_.clear();
  arriving_.unmap();
  const Matrices blocks = values_ ? values_.matrices(Shapes(frame_, labels_).packed(layout_)) : own_blocks_;
  return sorted_piece(frame_, labels_, blocks, layout_, with_norms_);
}

Piece delivered(const Piece& piece, const Routing& routing, const Area& area) {
  const bool is_whole = area.first_row == 0 && area.end_row >= piece.frame.rows->count() && area.first_col == 0 &&
                        area.end_col >= piece.frame.cols->count();
  return piece.frame.grid->is_alone() && is_whole ? piece : Delivery(piece, routing, area).finish();
}

}  // namespace sheaf::detail::sparse
