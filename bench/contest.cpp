#include "contest.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <complex>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "sheaf/loader.hpp"

namespace sheaf::bench {
namespace {

constexpr std::array<std::string_view, 3> peer_libraries{"OpenBLAS", "libxsmm", "Eigen"};

/// A Work's operands, wrapped for a backend.
struct Buffers {
  DataBuffer a;
  DataBuffer b;
  DataBuffer c;
};

template <class T>
Buffers wrap(const Backend& backend, const Work<T>& work) {
  return {backend.wrap(work.a, work.memory), backend.wrap(work.b, work.memory), backend.wrap(work.c, work.memory)};
}

Matrix packed(const DataBuffer& buffer, Layout layout, int rows, int cols, int offset) {
  const auto [row_stride, col_stride] = strides(layout, rows, cols);
  return buffer.matrix(rows, cols, offset, row_stride, col_stride);
}

template <class T>
Batch make_batch(const Work<T>& work, const Buffers& buffers) {
  const auto& [a, b, c] = buffers;
  const Style style = work.style;
  Batch batch;
  batch.reserve(work.items.size());
  for (const Item& item : work.items) {
    if (style.kind == Kind::dot) {
      batch.add(Dot{.x = a.vector(item.k, item.a), .y = b.vector(item.k, item.b), .result = c.element(item.c)});
    } else if (style.kind == Kind::axpy) {
      batch.add(Axpy{.x = b.vector(item.n, item.b), .y = c.vector(item.n, item.c), .alpha = work.a[item.a]});
    } else {
      batch.add(Gemm{.a = packed(a, style.a, item.m, item.k, item.a),
                     .b = packed(b, style.b, item.k, item.n, item.b),
                     .c = packed(c, style.c, item.m, item.n, item.c),
                     .beta = style.accumulate ? 1.0 : 0.0});
    }
  }
  return batch;
}

double flops_of(const std::vector<Item>& items) {
  double flops = 0;
  for (const Item& item : items) flops += 2.0 * item.m * item.n * item.k;
  return flops;
}

}  // namespace

std::string nanoseconds(double seconds) { return fmt::format("{:.{}f}", seconds * 1e9, seconds < 1e-6 ? 1 : 0); }

std::string library_cell(std::string_view library, const std::vector<Contender>& contenders,
                         const std::vector<double>& seconds) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (contenders[i].library == library && (!best || seconds[i] < seconds[*best])) best = i;
  }
  return best ? fmt::format("{} ({})", nanoseconds(seconds[*best]), contenders[*best].form) : "";
}

template <class T>
Contender sheaf_replay(const Work<T>& work, int threads) {
  const Backend cpu = load_backend("cpu", {.threads = threads});
  return {"Sheaf", "replay", [plan = cpu.executor().prepare(make_batch(work, wrap(cpu, work)))] { plan.run(); },
          threads};
}

std::vector<Contender> on_one_thread(const Loops& loops, std::size_t items) {
  std::vector<Contender> contenders;
  for (const Loop& loop : loops) contenders.push_back({loop.library, loop.form, [loop, items] { loop.run(0, items); }});
  return contenders;
}

std::vector<Contender> on_threads(const Loops& loops, const std::vector<std::size_t>& bounds, int threads) {
  using Tasks = tbb::blocked_range<std::size_t>;
  const auto arena = std::make_shared<tbb::task_arena>(threads);
  std::vector<Contender> contenders;
  for (const Loop& loop : loops) {
    const auto run = [loop, bounds, arena] {
      const auto run_tasks = [&](const Tasks& tasks) { loop.run(bounds[tasks.begin()], bounds[tasks.end()]); };
      arena->execute([&] { tbb::parallel_for(Tasks(0, bounds.size() - 1), run_tasks); });
    };
    contenders.push_back({loop.library, loop.form, run, threads});
  }
  return contenders;
}

std::vector<Contender> by_output_block(Work<double> work, int threads,
                                       Loops (*loops_of)(const Work<double>&, Dispatch)) {
  std::vector<Item>& items = work.items;
  std::ranges::stable_sort(items, {}, [](const Item& item) { return std::pair(item.c, item.k); });
  std::vector<std::size_t> bounds{0};
  for (std::size_t i = 1; i <= items.size(); ++i) {
    if (i == items.size() || items[i].c != items[i - 1].c) bounds.push_back(i);
  }
  const Loops loops = loops_of(work, Dispatch::ahead);
  return threads == 1 ? on_one_thread(loops, items.size()) : on_threads(loops, bounds, threads);
}

template <class T>
void check(const Work<T>& work, const std::vector<Contender>& contenders) {
  const std::vector<T> initial(work.c.begin(), work.c.end());
  run_plainly(work);
  const std::vector<T> expected(work.c.begin(), work.c.end());
  for (const Contender& contender : contenders) {
    std::copy(initial.begin(), initial.end(), work.c.begin());
    contender.run();
    const auto [right, found] = std::mismatch(expected.begin(), expected.end(), work.c.begin());
    if (right != expected.end()) {
      throw std::runtime_error(fmt::format("{} ({}) gives {} for output element {}, and a plain loop gives {}",
                                           contender.library, contender.form, fmt::streamed(*found),
                                           right - expected.begin(), fmt::streamed(*right)));
    }
  }
}

Cells contest_columns() {
  Cells columns{"Items", "Sheaf GFLOP/s", "Sheaf"};
  columns.insert(columns.end(), peer_libraries.begin(), peer_libraries.end());
  columns.insert(columns.end(), {"Ratio", "Target", "Met"});
  return columns;
}

template <class T>
Cells contest(const Work<T>& work, const Contender& own, std::vector<Contender> peers, Target target, int rounds) {
  std::vector<Contender> contenders = std::move(peers);
  contenders.push_back(own);
  check(work, contenders);
  std::vector<double> seconds = time_interleaved(contenders, rounds);
  const double gflops = flops_of(work.items) / seconds.back() / 1e9;
  const double ratio = *std::min_element(seconds.begin(), seconds.end() - 1) / seconds.back();
  for (double& time : seconds) time /= static_cast<double>(work.items.size());

  Cells cells{fmt::to_string(work.items.size()), fmt::format("{:.1f}", gflops), nanoseconds(seconds.back())};
  for (const std::string_view library : peer_libraries) cells.push_back(library_cell(library, contenders, seconds));
  const Cells outcome = ratio_cells(ratio, target);
  cells.insert(cells.end(), outcome.begin(), outcome.end());
  return cells;
}

void add_replay(Group& group, const std::string& name, const Style& style, const Sizes& sizes, std::size_t bytes,
                Target target) {
  add_both_types(group, name, [=](auto zero, int rounds) {
    const auto work = random_work<decltype(zero)>(style, sizes, bytes);
    return contest(work, sheaf_replay(work, 1), on_one_thread(peer_loops(work), work.items.size()), target, rounds);
  });
}

template Contender sheaf_replay(const Work<float>&, int);
template Contender sheaf_replay(const Work<double>&, int);
template void check(const Work<float>&, const std::vector<Contender>&);
template void check(const Work<double>&, const std::vector<Contender>&);
template void check(const Work<std::complex<float>>&, const std::vector<Contender>&);
template void check(const Work<std::complex<double>>&, const std::vector<Contender>&);
template Cells contest(const Work<float>&, const Contender&, std::vector<Contender>, Target, int);
template Cells contest(const Work<double>&, const Contender&, std::vector<Contender>, Target, int);

}  // namespace sheaf::bench
