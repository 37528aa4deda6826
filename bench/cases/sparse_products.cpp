// Whole products of BlockSparse matrices: finding the pattern, allocating the result, the gemms, and freeing it.
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "contest.hpp"
#include "dbcsr/product.hpp"
#include "once.hpp"
#include "process.hpp"
#include "random_sparse.hpp"

namespace sheaf::bench {
namespace {

/// Where each block row starts among a matrix's blocks.
std::vector<int> row_starts(const BlockPattern& pattern, int block_rows) {
  std::vector<int> starts(block_rows + 1);
  for (int row = 0; row <= block_rows; ++row)
    starts[row] = static_cast<int>(std::ranges::lower_bound(pattern.rows, row) - pattern.rows.begin());
  return starts;
}

/// The gemms of c = a b, row by row, on copies of the matrices.
Work<double> listed_gemms(const BlockSparse& a, const BlockSparse& b, const BlockSparse& c) {
  const std::span sizes = a.row_blocks();
  const auto [a_places, b_places, c_places] = std::array{a.pattern(), b.pattern(), c.pattern()};
  const std::vector b_starts = row_starts(b_places, static_cast<int>(sizes.size()));
  const std::vector c_starts = row_starts(c_places, static_cast<int>(sizes.size()));
  const auto offset = [](const BlockSparse& x, std::size_t number) {
    return static_cast<int>(x.blocks()[number].offset());
  };
  std::vector<Item> items;
  for (std::size_t p = 0; p < a_places.rows.size(); ++p) {
    const int i = a_places.rows[p];
    const int k = a_places.cols[p];
    for (int q = b_starts[k]; q < b_starts[k + 1]; ++q) {
      const auto cols = c_places.cols.begin();
      const auto r = std::lower_bound(cols + c_starts[i], cols + c_starts[i + 1], b_places.cols[q]) - cols;
      items.push_back({sizes[i], sizes[b_places.cols[q]], sizes[k], offset(a, p), offset(b, q), offset(c, r)});
    }
  }
  Work<double> work = make_work<double>({.accumulate = true}, items);
  a.blocks().buffer().read_into(work.a);
  b.blocks().buffer().read_into(work.b);
  return work;
}

void check_product(const Work<double>& work, const BlockSparse& c) {
  std::ranges::fill(work.c, 0);
  run_plainly(work);
  const Mapping values = c.blocks().buffer().map<const double>();
  if (!std::ranges::equal(values, work.c)) throw std::runtime_error("the product differs from a plain loop's");
}

struct ProductTargets {
  Target dbcsr;
  Target xsmm{};
};

Cells product_cells(const RandomSparse& shape, int threads, ProductTargets targets, int rounds) {
  const Backend cpu = load_backend("cpu", {.threads = threads});
  const BlockSparse a = shape.on(cpu, 1);
  const BlockSparse b = shape.on(cpu, 3);
  ProductStats stats;
  BlockSparse c = multiply(a, b, {.stats = &stats});
  const Work<double> work = listed_gemms(a, b, c);
  check_product(work, c);

  std::vector<Contender> all = by_output_block(work, threads, xsmm_loops);
  check(work, all);
  const std::size_t loops = all.size();
  const GemmArrays arrays(work.items);
  Batch batch;
  batch.add(arrays.as_sets(cpu.wrap(work.a), cpu.wrap(work.b), cpu.wrap(work.c), 1));
  all.push_back({"Sheaf", "replay", [plan = cpu.executor().prepare(batch)] { plan.run(); }, threads});
  all.push_back({"Sheaf", "whole", [&] { (void)multiply(a, b); }, threads});
  const std::optional<Contender> dbcsr = dbcsr_product(a, b, c, threads);
  if (dbcsr) all.push_back(*dbcsr);
  c = {};

  const std::vector<double> seconds = time_interleaved(all, rounds);
  const double own = seconds[loops + 1];
  Cells cells{fmt::format("{:.1f}", stats.flops / own / 1e9), fmt::format("{:.2f}", own / seconds[loops])};
  const double xsmm = std::ranges::min(std::span(seconds).first(loops));
  for (const Cells& more : {ratio_cells(xsmm / own, targets.xsmm),
                            dbcsr ? ratio_cells(seconds.back() / own, targets.dbcsr) : Cells{"absent", "", ""}})
    cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

/// The growth of the process's peak memory, as a multiple of the values of the three matrices.
Cells memory_cells(const RandomSparse& shape) {
  const Backend cpu = load_backend("cpu");
  const double before = status_bytes("VmRSS");
  const BlockSparse a = shape.on(cpu, 1);
  const BlockSparse b = shape.on(cpu, 3);
  double values = 0;
  for (const BlockSparse& x : {a, b, multiply(a, b)}) values += static_cast<double>(x.blocks().buffer().size_bytes());
  const double peak = status_bytes("VmHWM") - before;
  return {fmt::format("{:.0f}", peak / 1e6), fmt::format("{:.2f}", peak / values)};
}

RandomSparse band_of(int block_rows) { return {{13, 5, 5}, block_rows, 0.5, 20}; }

/// By default, the pool keeps the smaller result's memory for the next product, and not the larger one's.
std::string band_growth(int threads, bool pools, int rounds) {
  const Backend cpu = load_backend("cpu", {.threads = threads});
  if (!pools) cpu.set_pool_limit(0);
  std::vector<Contender> sizes;
  for (const int block_rows : {3000, 30'000}) {
    const RandomSparse shape = band_of(block_rows);
    sizes.push_back({"Sheaf", "", [a = shape.on(cpu, 1), b = shape.on(cpu, 3)] { (void)multiply(a, b); }, threads});
  }
  const std::vector<double> seconds = time_interleaved(sizes, rounds);
  return fmt::format("{:.1f}", seconds[1] / seconds[0]);
}

struct NamedShape {
  std::string name;
  RandomSparse shape;
  ProductTargets targets;
};

std::vector<NamedShape> product_shapes() {
  return {{"13,5,5, half full", {{13, 5, 5}, 200, 0.5}, {3.5}},
          {"23, 80% full", {{23}, 96, 0.8}, {1.8, 1}},
          {"23, 10% full", {{23}, 400, 0.1}, {1.8, 1}},
          {"6, 2% full", {{6}, 2000, 0.02}, {3}}};
}

}  // namespace

Group sparse_product_cases() {
  Group group{"Whole BlockSparse products in f64. Debian's DBCSR lacks libxsmm",
              {"GFLOP/s", "Replays of its gemms", "Speed beside libxsmm", "Target", "Met", "Speed beside DBCSR",
               "Target", "Met"},
              {}};
  for (const NamedShape& x : product_shapes()) {
    for (const int threads : {1, 2}) {
      group.cases.push_back({fmt::format("whole product {} on {}", x.name, threads),
                             [=](int rounds) { return product_cells(x.shape, threads, x.targets, rounds); }});
    }
  }
  return group;
}

Group sparse_memory_cases() {
  Group group{"Peak memory of a BlockSparse product", {"MB", "Times the three matrices' values"}, {}};
  std::vector<NamedShape> shapes = product_shapes();
  for (const int rows : {3000, 30'000}) shapes.push_back({fmt::format("band of {}", rows), band_of(rows), {}});
  for (const NamedShape& x : shapes)
    group.cases.push_back({"product memory " + x.name, [=](int) { return memory_cells(x.shape); }});
  return group;
}

Group sparse_growth_cases() {
  Group group{"A BlockSparse band of ten times the rows", {"Times the time", "Without the pool"}, {}};
  for (const int threads : {1, 2})
    group.cases.push_back({fmt::format("product growth on {}", threads), [=](int rounds) {
                             return Cells{band_growth(threads, true, rounds), band_growth(threads, false, rounds)};
                           }});
  return group;
}

}  // namespace sheaf::bench
