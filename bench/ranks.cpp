// sheaf-bench-ranks: BlockSparse products under mpirun, as rows of Markdown tables.
//
// On any number of ranks it counts the bytes, flops and memory of the busiest. On two, it also times them beside one
// process of two threads, for which mpirun needs `--bind-to none`.
#include <fmt/format.h>

#include <chrono>
#include <sheaf/mpi.hpp>
#include <stdexcept>
#include <thread>

#include "process.hpp"
#include "random_sparse.hpp"
#include "timing.hpp"

namespace sheaf::bench {
namespace {

double largest(double number) {
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return number;
}

/// A barrier that leaves the cores to the ranks that still work.
void sleep_until_all_are_here() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; std::this_thread::sleep_for(std::chrono::milliseconds(5)))
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

void print_counts(const Grid& grid) {
  const double before = status_bytes("VmRSS");
  const RandomSparse shape{{23}, 2000, 0.5, 24};
  const BlockSparse a = shape.on(grid, 1);
  const BlockSparse b = shape.on(grid, 3);
  ProductStats stats;
  const BlockSparse c = multiply(a, b, {.stats = &stats});
  const double memory = largest(status_bytes("VmHWM") - before);
  const double sent = largest(static_cast<double>(grid.bytes_sent()));
  const double flops = largest(stats.flops);
  const double trace = c.trace();
  if (grid.rank() != 0) return;
  fmt::print("| Ranks | Grid | MB sent | GFLOP | Peak MB | Trace |\n|---|---|---|---|---|---|\n");
  fmt::print("| {} | {} x {} | {:.0f} | {:.2f} | {:.0f} | {} |\n", grid.size(), grid.rows(), grid.cols(), sent / 1e6,
             flops / 1e9, memory / 1e6, trace);
}

/// The speed of the ranks, as a multiple of that of the first one alone with two threads.
double speed_beside_threads(const Grid& grid, const RandomSparse& shape) {
  const Backend threads = load_backend("cpu", {.threads = 2});
  const std::array spread{shape.on(grid, 1), shape.on(grid, 3)};
  const std::array whole{shape.on(threads, 1), shape.on(threads, 3)};
  if (multiply(spread[0], spread[1]).frobenius_norm() != multiply(whole[0], whole[1]).frobenius_norm())
    throw std::runtime_error("the ranks and the threads give different products");

  const auto warm_seconds = [](const std::array<BlockSparse, 2>& x) {
    (void)multiply(x[0], x[1]);
    return seconds_of([&] { (void)multiply(x[0], x[1]); });
  };
  std::vector<double> ratios;
  for (int round = 0; round < 5; ++round) {
    const double of_threads = grid.rank() == 0 ? warm_seconds(whole) : 0;
    sleep_until_all_are_here();
    ratios.push_back(of_threads / warm_seconds(spread));
  }
  return median(ratios);
}

void print_speeds(const Grid& grid) {
  if (grid.rank() == 0) fmt::print("\n| Blocks | Two ranks beside two threads |\n|---|---|\n");
  for (const auto& [name, shape] : {std::pair<const char*, RandomSparse>{"13,5,5, half full", {{13, 5, 5}, 200, 0.5}},
                                    {"23, 80% full", {{23}, 96, 0.8}},
                                    {"23, 10% full", {{23}, 400, 0.1}},
                                    {"6, 2% full", {{6}, 2000, 0.02}}}) {
    const double speed = speed_beside_threads(grid, shape);
    if (grid.rank() == 0) fmt::print("| {} | {:.2f} |\n", name, speed);
  }
}

}  // namespace
}  // namespace sheaf::bench

int main() {
  using namespace sheaf;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  try {
    const Grid grid = mpi::make_grid(MPI_COMM_WORLD, {.choice = "cpu", .backend = {.threads = 1}});
    bench::print_counts(grid);
    if (grid.size() == 2) bench::print_speeds(grid);
  } catch (const std::exception& error) {
    bench::print_error(error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
