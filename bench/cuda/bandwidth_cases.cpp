// Ops that memory limits, beside a plain copy within the device. Bytes read and bytes written both count.
#include <fmt/format.h>

#include <functional>
#include <random>

#include "cases.hpp"
#include "runtime.hpp"
#include "timing.hpp"
#include "values.hpp"

namespace sheaf::bench::cuda {
namespace {

/// A plan whose first run has been checked.
struct Traffic {
  Plan plan;
  int items = 0;
  std::int64_t bytes = 0;  ///< What a run must read and write.
};

/// Where each of `count` packed vectors of 8 to 512 elements begins, and where the last one ends.
std::vector<std::int64_t> ragged_bounds(int count) {
  std::mt19937 random(1);
  std::vector<std::int64_t> bounds{0};
  for (int i = 0; i < count; ++i) bounds.push_back(bounds.back() + std::uniform_int_distribution(8, 512)(random));
  return bounds;
}

Plan checked_plan(const Batch& batch, const DataBuffer& output, const Results& expected) {
  Plan plan = output.backend().executor().prepare(batch);
  plan.run();
  check_results(output, expected, "Sheaf");
  return plan;
}

/// Pairs of ragged vectors, with no alignment.
struct VectorPairs {
  VectorPairs(const Backend& backend, DataType type, int count)
      : bounds(ragged_bounds(count)),
        x_values(random_inputs(bounds.back(), 1)),
        y_values(random_inputs(bounds.back(), 2)),
        x(upload_as(backend, type, x_values)),
        y(upload_as(backend, type, y_values)) {}

  [[nodiscard]] Vector part(const DataBuffer& of, int i) const {
    return of.vector(bounds[i + 1] - bounds[i], bounds[i]);
  }

  std::vector<std::int64_t> bounds;
  Inputs x_values, y_values;
  DataBuffer x, y;
};

Traffic ragged_axpy(const Backend& backend, DataType type, int count) {
  const VectorPairs pairs(backend, type, count);
  Batch batch;
  Results expected(pairs.y.length());
  for (int i = 0; i < count; ++i) {
    const int alpha = i % 7 + 1;
    batch.add(Axpy{.x = pairs.part(pairs.x, i), .y = pairs.part(pairs.y, i), .alpha = alpha});
    for (std::int64_t at = pairs.bounds[i]; at < pairs.bounds[i + 1]; ++at) {
      expected[at] = static_cast<std::int16_t>(pairs.y_values[at] + alpha * pairs.x_values[at]);
    }
  }
  return {checked_plan(batch, pairs.y, expected), count, static_cast<std::int64_t>(3 * pairs.x.size_bytes())};
}

Traffic ragged_dot(const Backend& backend, DataType type, int count) {
  const VectorPairs pairs(backend, type, count);
  const DataBuffer sums = backend.allocate(type, count);
  sums.fill(unwritten);
  Batch batch;
  Results expected(count);
  for (int i = 0; i < count; ++i) {
    batch.add(Dot{.x = pairs.part(pairs.x, i), .y = pairs.part(pairs.y, i), .result = sums.element(i)});
    for (std::int64_t at = pairs.bounds[i]; at < pairs.bounds[i + 1]; ++at) {
      expected[i] += pairs.x_values[at] * pairs.y_values[at];
    }
  }
  return {checked_plan(batch, sums, expected), count,
          static_cast<std::int64_t>(2 * pairs.x.size_bytes() + sums.size_bytes())};
}

/// Bags of 32 rows, drawn evenly from a table that is far larger than the device's cache.
struct Bags {
  static constexpr int width = 64;
  static constexpr int size = 32;
  static constexpr int rows_per_bag = 8;

  Bags(const Backend& backend, DataType type, int bags)
      : count(bags),
        rows(count * rows_per_bag),
        numbers(count * size),
        table_values(random_inputs(rows * width, 1)),
        table(upload_as(backend, type, table_values)) {
    std::mt19937 random(1);
    for (std::int32_t& number : numbers) number = static_cast<std::int32_t>(random() % rows);
    indices = backend.upload(numbers);
  }

  /// Of the indices and of one row for each bag, beside `table_rows` rows of the table.
  [[nodiscard]] std::int64_t bytes(std::int64_t table_rows) const {
    return static_cast<std::int64_t>(indices.size_bytes() + (count + table_rows) * width * table.element_size());
  }

  std::int64_t count;
  std::int64_t rows;
  std::vector<std::int32_t> numbers;
  Inputs table_values;
  DataBuffer table, indices;
};

void add_row(const Inputs& from, std::int64_t from_row, Results& to, std::int64_t to_row) {
  for (int j = 0; j < Bags::width; ++j) to[to_row * Bags::width + j] += from[from_row * Bags::width + j];
}

Traffic embedding_bag(const Backend& backend, DataType type, int count) {
  const Bags bags(backend, type, count);
  const DataBuffer sums = backend.allocate(type, bags.count * Bags::width);
  sums.fill(unwritten);
  Results expected(sums.length());
  for (int i = 0; i < std::ssize(bags.numbers); ++i)
    add_row(bags.table_values, bags.numbers[i], expected, i / Bags::size);
  Batch batch;
  batch.add(EmbeddingBag{.table = bags.table.matrix(bags.rows, Bags::width),
                         .indices = bags.indices.vector(bags.indices.length()),
                         .output = sums.matrix(count, Bags::width)});
  return {checked_plan(batch, sums, expected), count, bags.bytes(bags.indices.length())};
}

Traffic scatter_add(const Backend& backend, DataType type, int count) {
  const Bags bags(backend, type, count);
  const Inputs values = random_inputs(bags.count * Bags::width, 2);
  const DataBuffer on_device = upload_as(backend, type, values);
  Results expected(bags.table_values.begin(), bags.table_values.end());
  for (int i = 0; i < std::ssize(bags.numbers); ++i) add_row(values, i / Bags::size, expected, bags.numbers[i]);
  Batch batch;
  batch.add(ScatterAdd{.table = bags.table.matrix(bags.rows, Bags::width),
                       .indices = bags.indices.vector(bags.indices.length()),
                       .values = on_device.matrix(count, Bags::width)});
  // Nearly every row is named, and so is read once and written once.
  return {checked_plan(batch, bags.table, expected), count, bags.bytes(2 * bags.rows)};
}

/// The copy moves as many bytes as the plan, so both times hold the same share of overhead.
Cells beside_a_copy(const Backend& backend, const Traffic& traffic, Target target, int rounds) {
  const std::int64_t half = traffic.bytes / 2;
  const DataBuffer from = backend.allocate(DataType::u8, half);
  const DataBuffer to = backend.allocate(DataType::u8, half);
  from.fill(0x5A);
  from.flush();
  const Stream stream = make_stream();
  const auto copy = [&] {
    check(cudaMemcpyAsync(pointer_to(to), pointer_to(from), half, cudaMemcpyDeviceToDevice, stream.get()),
          "cudaMemcpyAsync");
    check(cudaStreamSynchronize(stream.get()), "cudaStreamSynchronize");
  };
  const std::vector<double> seconds =
      time_interleaved({{"Sheaf", "", [&] { traffic.plan.run(); }}, {"copy", "", copy}}, rounds);

  Cells cells{std::to_string(traffic.items)};
  for (const double time : seconds)
    cells.push_back(fmt::format("{:.0f}", static_cast<double>(traffic.bytes) / time / 1e9));
  for (const std::string& cell : ratio_cells(seconds[1] / seconds[0], target)) cells.push_back(cell);
  return cells;
}

}  // namespace

Group bandwidth_cases(int shrink) {
  Group group{"Plan replay, GB/s", {"Vectors or bags", "Sheaf", "cudaMemcpyAsync", "Ratio", "Target", "Met"}, {}};
  const auto add = [&](const std::string& name, auto* make, DataType type, int count, Target target) {
    group.cases.push_back({fmt::format("{} {}", name, name_of(type)), [=](int rounds) {
                             const Backend backend = open_cuda_backend();
                             return beside_a_copy(backend, make(backend, type, shrunken(count, shrink)),
                                                  unless_shrunken(target, shrink), rounds);
                           }});
  };
  add("ragged axpy 8..512", ragged_axpy, DataType::f32, 1'000'000, 0.7);
  add("ragged axpy 8..512", ragged_axpy, DataType::f64, 500'000, 0.7);
  add("ragged dot 8..512", ragged_dot, DataType::f32, 1'000'000, {});
  add("embedding bag, 32 rows of 64", embedding_bag, DataType::f32, 125'000, {});
  add("scatter add, 32 rows of 64", scatter_add, DataType::f32, 125'000, {});
  return group;
}

}  // namespace sheaf::bench::cuda
