#include "once.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <map>
#include <string>

#include "contest.hpp"

namespace sheaf::bench {
namespace {

const Cells gemm_libraries{"OpenBLAS", "libxsmm", "Eigen"};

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

/// Puts a cell after the one under "Replays".
Cells with_bound(Cells cells, const std::string& bound) {
  cells.insert(cells.begin() + 4, bound);
  return cells;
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

std::vector<Contender> gemms_as_sets(const Backend& backend, const std::vector<Item>& items, const DataBuffer& a,
                                     const DataBuffer& b, const DataBuffer& c, double beta) {
  return once_and_replay(backend, [=, arrays = GemmArrays(items)] {
    Batch batch;
    batch.add(arrays.as_sets(a, b, c, beta));
    return batch;
  });
}

Cells once_columns(const Cells& libraries) {
  Cells columns{"Items", "Once", "Replay", "Replays"};
  columns.insert(columns.end(), libraries.begin(), libraries.end());
  columns.insert(columns.end(), {"Replay's ratio", "Ratio", "Target", "Met"});
  return columns;
}

Cells once_cells(const Cells& libraries, const std::vector<Contender>& contenders, std::size_t items, Target target,
                 int rounds) {
  std::vector<double> seconds = time_interleaved(contenders, rounds);
  for (double& time : seconds) time /= static_cast<double>(items);
  const double once = seconds.end()[-2];
  const double replay = seconds.back();
  const double best = *std::min_element(seconds.begin(), seconds.end() - 2);
  Cells cells{fmt::to_string(items), nanoseconds(once), nanoseconds(replay), fmt::format("{:.2f}", once / replay)};
  for (const std::string& library : libraries) cells.push_back(library_cell(library, contenders, seconds));
  cells.push_back(fmt::format("{:.2f}", best / replay));
  for (const std::string& cell : ratio_cells(best / once, target)) cells.push_back(cell);
  return cells;
}

Cells once_columns() { return with_bound(once_columns(gemm_libraries), "At most"); }

Cells once_cells(const std::vector<Contender>& contenders, std::size_t items, double most_replays, Target target,
                 int rounds) {
  return with_bound(once_cells(gemm_libraries, contenders, items, target, rounds), fmt::to_string(most_replays));
}

template <class T>
Cells gemms_once(const Work<T>& work, std::vector<Contender> peers, int threads, double most_replays, Target target,
                 int rounds) {
  const Backend cpu = load_backend("cpu", {.threads = threads});
  const double beta = work.style.accumulate ? 1 : 0;
  for (Contender& own : gemms_as_sets(cpu, work.items, cpu.wrap(work.a), cpu.wrap(work.b), cpu.wrap(work.c), beta))
    peers.push_back(std::move(own));
  check(work, peers);
  return once_cells(peers, work.items.size(), most_replays, target, rounds);
}

template Cells gemms_once(const Work<float>&, std::vector<Contender>, int, double, Target, int);
template Cells gemms_once(const Work<double>&, std::vector<Contender>, int, double, Target, int);

}  // namespace sheaf::bench
