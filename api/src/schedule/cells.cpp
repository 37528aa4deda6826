#include "schedule/cells.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <queue>
#include <utility>

#include "schedule/patches.hpp"
#include "support/radix_sort.hpp"

namespace sheaf::detail {
namespace {

/// Where a piece begins or ends.
struct Edge {
  std::uint64_t key;
  std::uint64_t piece : 63;
  std::uint64_t written : 1;
};

/// Takes edges in the order of their keys, and gives their numbers as cells.
class Cutter {
 public:
  [[nodiscard]] std::size_t cell_count() const { return finished_; }

  std::size_t begin(const Edge& edge) {
    if (edge.written != 0) cut(edge.key, 1);
    return finished_;
  }
  std::size_t end(const Edge& edge) {
    if (edge.written != 0) cut(edge.key, -1);
    return begun_below(edge.key);
  }

 private:
  [[nodiscard]] std::size_t begun_below(std::uint64_t key) const {
    return finished_ + (open_writes_ != 0 && key > last_cut_ ? 1 : 0);
  }
  void cut(std::uint64_t key, int opened) {
    finished_ = begun_below(key);
    last_cut_ = key;
    open_writes_ += opened;
  }

  std::size_t finished_ = 0;
  std::uint64_t last_cut_ = 0;
  std::int64_t open_writes_ = 0;
};

}  // namespace

Cells::Cells(const Footprints& footprints, const Survey& survey) {
  Table<CellAccess> patches = list_pieces(list_accesses(footprints, survey));
  number_cells(patches);
  drop_empty_pieces(patches);
  for (CellAccess& access : accesses_) {
    const CellAccess patch = patches[access.first];
    access = {patch.first, patch.piece_count, patch.one_cell, access.writes};
  }
}

Table<Patch> Cells::list_accesses(const Footprints& footprints, const Survey& survey) {
  PatchNumbers numbers(footprints.item_count());
  std::array<Patch, PatchNumbers::group_size> waiting;  // Those of the last accesses.
  std::size_t waiting_count = 0;
  const auto number_waiting = [&] {
    const auto found = numbers.numbers_of(std::span(waiting).first(waiting_count));
    for (std::size_t i = 0; i < waiting_count; ++i) accesses_[accesses_.size() - waiting_count + i].first = found[i];
    waiting_count = 0;
  };
  const auto note = [&](const sheaf_operand& operand, bool writes) {
    accesses_.push_back({.first = 0, .piece_count = 0, .one_cell = 0, .writes = writes ? 1U : 0U});
    waiting[waiting_count++] = patch_of(operand);
    if (waiting_count == waiting.size()) number_waiting();
  };
  starts_.reserve(footprints.item_count() + std::size_t{1});
  accesses_.reserve(std::size_t{3} * footprints.item_count());
  starts_.push_back(0);
  for (std::uint32_t item = 0; item < footprints.item_count(); ++item) {
    footprints.for_each_write(item, [&](const sheaf_operand& operand) { note(operand, true); });
    footprints.for_each_read(item, [&](const sheaf_operand& operand) {
      if (survey.reads_matter(operand.buffer)) note(operand, false);
    });
    starts_.push_back(accesses_.size());
  }
  number_waiting();
  return std::move(numbers).take();
}

Table<CellAccess> Cells::list_pieces(const Table<Patch>& patches) {
  const Grids grids(patches);
  Table<CellAccess> listed;
  listed.reserve(patches.size());
  pieces_.reserve(patches.size());
  for (const Patch& patch : patches) {
    const std::size_t first = pieces_.size();
    grids.append_pieces(patch, pieces_);
    listed.push_back({.first = first, .piece_count = pieces_.size() - first, .one_cell = 0, .writes = 0});
  }
  for (const CellAccess access : accesses_) {
    if (access.writes != 0) listed[access.first].writes = 1;
  }
  return listed;
}

// One sweep from the lowest key to the highest turns the ends of all pieces into cells.
void Cells::number_cells(const Table<CellAccess>& patches) {
  Table<Edge> begins;
  begins.reserve(pieces_.size());
  for (const std::uint64_t written : {1U, 0U}) {  // At one key, writes make their cut before reads look for their cell.
    for (const CellAccess patch : patches) {
      if (patch.writes != written) continue;
      for (std::size_t i = patch.first; i < patch.first + patch.piece_count; ++i) {
        begins.push_back({pieces_[i].range.begin, i, written});
      }
    }
  }
  radix_sort(begins, [](const Edge& edge) { return edge.key; });

  const auto later = [](const Edge& x, const Edge& y) { return x.key > y.key; };
  std::priority_queue<Edge, std::vector<Edge>, decltype(later)> ends;
  Cutter cutter;
  const auto end_up_to = [&](std::uint64_t key) {
    for (; !ends.empty() && ends.top().key <= key; ends.pop())
      pieces_[ends.top().piece].range.end = cutter.end(ends.top());
  };
  for (const Edge& begin : begins) {
    end_up_to(begin.key);
    Interval& range = pieces_[begin.piece].range;
    ends.push({range.end, begin.piece, begin.written});
    range.begin = cutter.begin(begin);
  }
  end_up_to(std::numeric_limits<std::uint64_t>::max());
  size_ = cutter.cell_count();
}

void Cells::drop_empty_pieces(Table<CellAccess>& patches) {
  std::size_t kept = 0;
  for (CellAccess& patch : patches) {
    const std::size_t first = kept;
    for_each_piece(patch, [&](PatchPiece piece) {
      if (piece.range.empty()) return;
      pieces_[kept++] = piece;
      longest_ = std::max(longest_, piece.range.size());
      has_shadows_ |= piece.shadow;
    });
    const bool one_cell = kept == first + 1 && pieces_[first].range.size() == 1 && !pieces_[first].shadow;
    patch = one_cell ? CellAccess{pieces_[--kept].range.begin, 1, 1, 0} : CellAccess{first, kept - first, 0, 0};
  }
  pieces_.resize(kept);
  pieces_.shrink_to_fit();
}

}  // namespace sheaf::detail
