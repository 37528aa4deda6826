#include "once.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <map>
#include <string>

#include "contest.hpp"

namespace sheaf::bench {
namespace {

/// Numbers the distinct blocks by their offsets, and returns each item's number, or nothing if no block repeats.
std::vector<int> number_blocks(const std::vector<Item>& items, int Item::*offset, int Item::*rows, int Item::*cols,
                               BlockArrays& blocks) {
  std::map<int, std::pair<const Item*, int>> by_offset;
  for (const Item& item : items) by_offset.try_emplace(item.*offset, &item, 0);
  for (auto& [start, block] : by_offset) {
    block.second = static_cast<int>(blocks.offsets.size());
    blocks.push_back(block.first->*rows, block.first->*cols, start);
  }
  std::vector<int> picks;
  picks.reserve(items.size());
  for (const Item& item : items) picks.push_back(by_offset.at(item.*offset).second);
  return by_offset.size() == items.size() && std::ranges::is_sorted(picks) ? std::vector<int>() : picks;
}

}  // namespace

void BlockArrays::push_back(int height, int width, int offset) {
  rows.push_back(height);
  cols.push_back(width);
  offsets.push_back(offset);
}

GemmArrays::GemmArrays(const std::vector<Item>& items)
    : a_picks_(number_blocks(items, &Item::a, &Item::m, &Item::k, a_)),
      b_picks_(number_blocks(items, &Item::b, &Item::k, &Item::n, b_)),
      c_picks_(number_blocks(items, &Item::c, &Item::m, &Item::n, c_)) {}

each::Gemm GemmArrays::as_sets(const DataBuffer& a, const DataBuffer& b, const DataBuffer& c, double beta) const {
  const auto picked = [](const Matrices& all, const std::vector<int>& picks) {
    return picks.empty() ? all : all.select(picks);
  };
  return {
      .a = picked(a_.in(a), a_picks_), .b = picked(b_.in(b), b_picks_), .c = picked(c_.in(c), c_picks_), .beta = beta};
}

std::vector<Contender> once_and_replay(const Backend& backend, const std::function<Batch()>& make) {
  mallopt(M_MMAP_THRESHOLD, 128 << 10);  // which otherwise rises, until malloc keeps such blocks for the next use
  const int threads = std::stoi(backend.property("threads"));
  return {{"Sheaf", "once", [make, executor = backend.executor()] { executor.run(make()); }, threads},
          {"Sheaf", "replay", [plan = backend.executor().prepare(make())] { plan.run(); }, threads}};
}

Cells once_columns() {
  return {"Items",   "Once",  "Replay",         "Replays", "At most", "OpenBLAS",
          "libxsmm", "Eigen", "Replay's ratio", "Ratio",   "Target",  "Met"};
}

Cells once_cells(const std::vector<Contender>& contenders, std::size_t items, double most_replays, Target target,
                 int rounds) {
  std::vector<double> seconds = time_interleaved(contenders, rounds);
  for (double& time : seconds) time /= static_cast<double>(items);
  const double once = seconds.end()[-2];
  const double replay = seconds.back();
  const double best = *std::min_element(seconds.begin(), seconds.end() - 2);
  Cells cells{fmt::to_string(items), nanoseconds(once), nanoseconds(replay), fmt::format("{:.2f}", once / replay),
              fmt::to_string(most_replays)};
  for (const char* library : {"OpenBLAS", "libxsmm", "Eigen"})
    cells.push_back(library_cell(library, contenders, seconds));
  cells.push_back(fmt::format("{:.2f}", best / replay));
  for (const std::string& cell : ratio_cells(best / once, target)) cells.push_back(cell);
  return cells;
}

template <class T>
Cells gemms_once(const Work<T>& work, std::vector<Contender> peers, int threads, double most_replays, Target target,
                 int rounds) {
  const Backend cpu = load_backend("cpu", {.threads = threads});
  const GemmArrays arrays(work.items);
  const auto make = [&, a = cpu.wrap(work.a), b = cpu.wrap(work.b), c = cpu.wrap(work.c)] {
    Batch batch;
    batch.add(arrays.as_sets(a, b, c, work.style.accumulate ? 1 : 0));
    return batch;
  };
  for (Contender& own : once_and_replay(cpu, make)) peers.push_back(std::move(own));
  check(work, peers);
  return once_cells(peers, work.items.size(), most_replays, target, rounds);
}

template Cells gemms_once(const Work<float>&, std::vector<Contender>, int, double, Target, int);
template Cells gemms_once(const Work<double>&, std::vector<Contender>, int, double, Target, int);

}  // namespace sheaf::bench
