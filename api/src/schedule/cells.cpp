#include "schedule/cells.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <queue>

#include "schedule/sorted_ranges.hpp"

namespace sheaf::detail {

Cells::Cells(const std::vector<Interval>& writes) {
  if (writes.empty()) {
    pieces_.push_back({0, 0});
    return;
  }
  cut(writes);
  bounds_ = {pieces_.front().begin, pieces_.back().begin};
  const std::size_t count = pieces_.size() - 1;
  buckets_.reserve(count + count / page_size + 2);
  for (std::size_t first = 0; first < count; first += page_size) add_page(first, std::min(first + page_size, count));
}

void Cells::cut(const std::vector<Interval>& writes) {
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> open_ends;
  pieces_.reserve(2 * writes.size());
  pieces_.push_back({writes.front().begin, 0});
  const auto cut_at = [&](std::uint64_t address) {
    const Piece last = pieces_.back();
    if (address != last.begin) pieces_.push_back({address, last.cells_before + (open_ends.empty() ? 0 : 1)});
  };
  const auto close_up_to = [&](std::uint64_t address) {
    for (; !open_ends.empty() && open_ends.top() <= address; open_ends.pop()) cut_at(open_ends.top());
  };
  for (const Interval& write : writes) {
    close_up_to(write.begin);
    cut_at(write.begin);
    if (open_ends.empty() || open_ends.top() != write.end) open_ends.push(write.end);
  }
  close_up_to(std::numeric_limits<std::uint64_t>::max());
}

void Cells::add_page(std::size_t first, std::size_t last) {
  const std::uint64_t begin = pieces_[first].begin;
  const std::uint64_t highest = pieces_[last].begin - 1 - begin;
  const auto shift = std::min<unsigned>(std::bit_width(highest / (last - first)), 63);
  pages_.push_back({begin, shift, buckets_.size()});
  std::size_t piece = first;
  for (std::uint64_t bucket = 0; bucket <= highest >> shift; ++bucket) {
    while (pieces_[piece + 1].begin <= begin + (bucket << shift)) ++piece;
    buckets_.push_back(static_cast<std::uint16_t>(piece - first));
  }
  buckets_.push_back(static_cast<std::uint16_t>(last - 1 - first));
}

Cells::Lead Cells::lead_to(std::uint64_t address) const {
  const Page* page = last_at_or_below(pages_.data(), pages_.size(), address);
  return {&pieces_[(page - pages_.data()) * page_size],
          &buckets_[page->first_bucket + ((address - page->begin) >> page->shift)]};
}

const Cells::Piece* Cells::Lead::piece_at(std::uint64_t address) const {
  return last_at_or_below(page + bucket[0], bucket[1] - bucket[0] + 1, address);
}

// Most accesses end in the piece where they begin, or soon after.
const Cells::Piece* Cells::search_from(const Piece* first, std::uint64_t address) const {
  if (address < first[1].begin) return first;
  const std::ptrdiff_t near = std::min<std::ptrdiff_t>(&pieces_.back() - first, 8);
  return address < first[near].begin ? last_at_or_below(first, near, address) : lead_to(address).piece_at(address);
}

// Each step is taken for all accesses before the next, so that their cache misses overlap.
void Cells::locate(std::span<CellAccess> accesses) {
  const auto start_of = [this](const CellAccess& access) { return std::max(access.keys.begin, bounds_.begin); };
  leads_.resize(accesses.size());
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    leads_[i] = lead_to(start_of(accesses[i]));
    __builtin_prefetch(leads_[i].bucket);
  }
  for (const Lead& lead : leads_) {
    __builtin_prefetch(lead.page + lead.bucket[0]);
    __builtin_prefetch(lead.page + lead.bucket[1] + 1);
  }
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const Piece* first = leads_[i].piece_at(start_of(accesses[i]));
    const Piece* last = search_from(first, std::min(accesses[i].keys.end, bounds_.end) - 1);
    accesses[i].cells = {first->cells_before, last[1].cells_before};
  }
}

}  // namespace sheaf::detail
