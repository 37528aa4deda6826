// A block-sparse product, on the workload with which DBCSR tunes the kernels of its libsmm_acc.
#include <fmt/format.h>

#include <random>

#include "cases.hpp"
#include "cublas.hpp"
#include "values.hpp"
#include "workload.hpp"

namespace sheaf::bench::cuda {
namespace {

/// The f64 GFLOP/s of a tuned kernel on an H100, from DBCSR's src/acc/libsmm_acc/parameters/parameters_H100.json.
struct PublishedRate {
  Shape shape;
  double gflops;
  bool is_target = false;
};

constexpr PublishedRate published_rates[]{
    {{23, 23, 23}, 8936, true}, {{13, 13, 13}, 4038, true}, {{5, 5, 5}, 695, true}, {{4, 4, 4}, 374},
    {{6, 6, 6}, 1011},          {{5, 5, 13}, 1149},         {{13, 13, 5}, 2691},    {{24, 24, 24}, 10238}};

/// The numbers of the blocks in each product. The products of one block of C come together, and make a chain.
struct BlockStack {
  explicit BlockStack(int shrink) : input_blocks(shrunken(10'000, shrink)), output_blocks(shrunken(1'000, shrink)) {
    const int count = shrunken(16'005, shrink);
    std::mt19937 random(1);
    std::uniform_int_distribution block(0, input_blocks - 1);
    for (int i = 0; i < count; ++i) {
      a.push_back(block(random));
      b.push_back(block(random));
      c.push_back(i * output_blocks / count);
    }
  }

  int input_blocks;
  int output_blocks;
  std::vector<int> a, b, c;
};

/// Adds `times` a bᵀ to c. All are column-major.
void add_block_product(Shape shape, int times, const std::int8_t* a, const std::int8_t* b, double* c) {
  const auto [m, n, k] = shape;
  for (int p = 0; p < k; ++p) {
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) c[i + j * m] += times * a[i + p * m] * b[j + p * n];
    }
  }
}

Matrices column_major_blocks(const DataBuffer& buffer, int rows, int cols) {
  return buffer.matrices(
      {.rows = rows, .cols = cols, .layout = Layout::column_major, .count = buffer.length() / (rows * cols)});
}

/// Each batch selects its blocks anew, as a product with a new pattern must.
Workload block_sparse_product(const Backend& backend, const BlockStack& stack, Shape shape, int runs) {
  const auto [m, n, k] = shape;
  const Inputs a_values = random_inputs(stack.input_blocks * m * k, 1);
  const Inputs b_values = random_inputs(stack.input_blocks * n * k, 2);
  std::vector<double> expected(stack.output_blocks * m * n);
  for (std::size_t i = 0; i < stack.c.size(); ++i) {
    add_block_product(shape, runs, &a_values[stack.a[i] * m * k], &b_values[stack.b[i] * n * k],
                      &expected[stack.c[i] * m * n]);
  }

  const Matrices a = column_major_blocks(upload_as(backend, DataType::f64, a_values), m, k);
  const Matrices b = column_major_blocks(upload_as(backend, DataType::f64, b_values), n, k).transposed();
  const Matrices c = column_major_blocks(backend.allocate(DataType::f64, std::ssize(expected)), m, n);
  const auto product = [a, b, c, stack] {
    Batch batch;
    batch.add(each::Gemm{.a = a.select(stack.a), .b = b.select(stack.b), .c = c.select(stack.c), .beta = 1});
    return batch;
  };
  return {product, [c] { c.buffer().fill(0.0); }, runs, c.buffer(), expected};
}

Cells beside_published_rate(const PublishedRate& published, int shrink, int rounds) {
  const BlockStack stack(shrink);
  const RunTimes times =
      time_workload(block_sparse_product(open_cuda_backend(), stack, published.shape, runs_in_a_row(shrink)), rounds);
  const auto [m, n, k] = published.shape;
  const double gflop = 2e-9 * m * n * k * static_cast<double>(stack.c.size());
  Cells cells{std::to_string(stack.c.size())};
  for (const double rate : {gflop / times.once, gflop / times.replay, gflop / times.queued, published.gflops}) {
    cells.push_back(fmt::format("{:.0f}", rate));
  }
  // The published figures time only the launches, so the queued replay is their like.
  const Target target = published.is_target ? unless_shrunken(1, shrink) : Target();
  for (const std::string& cell : ratio_cells(gflop / times.queued / published.gflops, target)) cells.push_back(cell);
  return cells;
}

}  // namespace

Group block_sparse_cases(int shrink) {
  Group group{"Block-sparse product, f64 GFLOP/s. libsmm_acc's figures are published ones, not measured in this run",
              {"Products", "Once", "Replay", "Queued", "libsmm_acc on an H100", "Queued ratio", "Target", "Met"},
              {}};
  for (const PublishedRate& published : published_rates) {
    const auto [m, n, k] = published.shape;
    group.cases.push_back({fmt::format("block-sparse {} x {} x {}", m, n, k),
                           [=](int rounds) { return beside_published_rate(published, shrink, rounds); }});
  }
  return group;
}

}  // namespace sheaf::bench::cuda
