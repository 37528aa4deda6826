// An iteration of conjugate gradients: a dozen small steps, most of which wait for the one before.
//
// The matrix is the five-point Laplacian of a long grid, stored as dense blocks, with a block row for each grid line.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "cases.hpp"
#include "runtime.hpp"
#include "values.hpp"
#include "workload.hpp"

namespace sheaf::bench::cuda {
namespace {

constexpr int grid_width = 8;

std::vector<double> times_laplacian(const std::vector<double>& x) {
  const auto at = [&](std::int64_t i) { return i >= 0 && i < std::ssize(x) ? x[i] : 0; };
  std::vector<double> y(x.size());
  for (std::int64_t i = 0; i < std::ssize(x); ++i) {
    y[i] = 4 * x[i] - at(i - grid_width) - at(i + grid_width);
    if (i % grid_width != 0) y[i] -= x[i - 1];
    if ((i + 1) % grid_width != 0) y[i] -= x[i + 1];
  }
  return y;
}

/// The x that so many iterations reach from 0, for the right-hand side `r`.
std::vector<double> plain_cg(std::vector<double> r, int iterations) {
  const auto dot = [](const auto& u, const auto& v) { return std::inner_product(u.begin(), u.end(), v.begin(), 0.0); };
  std::vector<double> x(r.size());
  std::vector<double> p(r.size());
  double previous = 1;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double square = dot(r, r);
    for (std::size_t i = 0; i < r.size(); ++i) p[i] = r[i] + square / previous * p[i];
    previous = square;
    const std::vector<double> a_p = times_laplacian(p);
    const double alpha = square / dot(p, a_p);
    for (std::size_t i = 0; i < r.size(); ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * a_p[i];
    }
  }
  return x;
}

void append_laplacian_block(std::vector<double>& values, bool is_diagonal) {
  for (int i = 0; i < grid_width; ++i) {
    for (int j = 0; j < grid_width; ++j) {
      const bool are_neighbours = std::abs(i - j) == (is_diagonal ? 1 : 0);
      values.push_back(are_neighbours ? -1 : (i == j ? 4 : 0));
    }
  }
}

/// y += A x
each::Gemm laplacian_product(const DataBuffer& x, const DataBuffer& y) {
  const std::int64_t lines = x.length() / grid_width;
  std::vector<int> rows;
  std::vector<int> cols;
  std::vector<double> values;
  for (int row = 0; row < lines; ++row) {
    for (int col = std::max(row - 1, 0); col <= row + 1 && col < lines; ++col) {
      rows.push_back(row);
      cols.push_back(col);
      append_laplacian_block(values, row == col);
    }
  }
  return {.a = x.backend().upload(values).matrices({.rows = grid_width, .cols = grid_width, .count = std::ssize(rows)}),
          .b = x.matrices({.rows = grid_width, .count = lines}).select(cols),
          .c = y.matrices({.rows = grid_width, .count = lines}).select(rows),
          .beta = 1};
}

/// The vectors and scalars of the method, all on the device.
struct CgState {
  CgState(const Backend& backend, std::int64_t size)
      : x(backend.zeros(DataType::f64, size)),
        r(x.dup()),
        p(x.dup()),
        a_p(x.dup()),
        scalars(backend.zeros(DataType::f64, 3)),
        product(laplacian_product(p, a_p)) {}

  void start(const std::vector<double>& b) const {
    x.fill(0.0);
    p.fill(0.0);
    r.set_data(b);
    scalars.fill(1.0);
  }

  [[nodiscard]] Batch iteration() const {
    const auto all = [](const DataBuffer& buffer) { return buffer.vector(buffer.length()); };
    const Element square = scalars.element(0);
    const Element previous = scalars.element(1);
    const Element factor = scalars.element(2);
    Batch batch;
    batch.add(Dot{.x = all(r), .y = all(r), .result = square});
    batch.add(Divide{.x = square, .y = previous, .result = factor});
    batch.add(Copy{.from = square, .to = previous});
    batch.add(Scale{.x = all(p), .alpha = factor});
    batch.add(Axpy{.x = all(r), .y = all(p)});
    batch.add(Fill{.x = all(a_p)});
    batch.add(product);
    batch.add(Dot{.x = all(p), .y = all(a_p), .result = factor});
    batch.add(Divide{.x = square, .y = factor, .result = factor});
    batch.add(Axpy{.x = all(p), .y = all(x), .alpha = factor});
    batch.add(Negate{.x = factor, .result = factor});
    batch.add(Axpy{.x = all(a_p), .y = all(r), .alpha = factor});
    return batch;
  }

  DataBuffer x, r, p, a_p, scalars;
  each::Gemm product;
};

Cells time_cg(int lines, int iterations, int rounds) {
  const Inputs drawn = random_inputs(lines * grid_width, 1);
  const std::vector<double> b(drawn.begin(), drawn.end());
  const CgState state(open_cuda_backend(), std::ssize(b));
  const RunTimes times = time_workload({.batch = [&] { return state.iteration(); },
                                        .restart = [&] { state.start(b); },
                                        .runs = iterations,
                                        .output = state.x,
                                        .expected = plain_cg(b, iterations),
                                        .tolerance = 1e-9},
                                       rounds);
  return {std::to_string(b.size()), microseconds(times.once), microseconds(times.replay), microseconds(times.queued)};
}

}  // namespace

Group cg_cases(int shrink) {
  Group group{"Conjugate gradients, f64, µs for each iteration", {"Unknowns", "Once", "Replay", "Queued"}, {}};
  const auto add = [&](const std::string& name, int lines) {
    group.cases.push_back(
        {name, [=](int rounds) { return time_cg(shrunken(lines, shrink), runs_in_a_row(shrink), rounds); }});
  };
  add("cg iteration, small", 1'000);
  add("cg iteration, large", 50'000);
  return group;
}

}  // namespace sheaf::bench::cuda
