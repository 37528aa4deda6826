// What a second thread gains on batches whose items depend on each other, for one use and for a replay. One thread runs
// the items in order and needs no analysis, so the ratio for one use also shows what the analysis costs.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <random>
#include <stdexcept>
#include <tuple>

#include "cases.hpp"
#include "sheaf/loader.hpp"
#include "timing.hpp"

namespace sheaf::bench {
namespace {

/// Items on one buffer of doubles, which start between 0.5 and 1.
struct BatchPattern {
  std::string name;
  std::int64_t length;
  std::function<void(Batch& batch, const DataBuffer& data)> add;
  double replay_target = 1;
};

Matrix packed_tile(const DataBuffer& data, std::int64_t side, std::int64_t index) {
  return data.matrix(side, side, index * side * side);
}

/// Keeps sums of products of tiles from growing.
double damping(std::int64_t side) { return 0.1 / static_cast<double>(side); }

BatchPattern wavefront(std::int64_t side, std::int64_t tiles, double target) {
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    const auto tile = [&](std::int64_t i, std::int64_t j) { return packed_tile(data, side, i * tiles + j); };
    for (std::int64_t i = 1; i < tiles; ++i) {
      for (std::int64_t j = 1; j < tiles; ++j) {
        batch.add(Gemm{.a = tile(i - 1, j), .b = tile(i, j - 1), .c = tile(i, j), .alpha = damping(side), .beta = 1});
      }
    }
  };
  return {fmt::format("wavefront {0}x{0} tiles of {1}", tiles, side), tiles * tiles * side * side, add, target};
}

BatchPattern wavefront_of_axpys(std::int64_t side) {
  constexpr std::int64_t tiles = 100;
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    const auto tile = [&](std::int64_t i, std::int64_t j) { return packed_tile(data, side, i * tiles + j); };
    for (std::int64_t i = 1; i < tiles; ++i) {
      for (std::int64_t j = 1; j < tiles; ++j) {
        batch.add(Axpy{.x = tile(i - 1, j), .y = tile(i, j), .alpha = 0.25});
        batch.add(Axpy{.x = tile(i, j - 1), .y = tile(i, j), .alpha = 0.25});
      }
    }
  };
  return {fmt::format("axpy wavefront tiles of {}", side), tiles * tiles * side * side, add};
}

BatchPattern pipeline(std::int64_t side) {
  constexpr std::int64_t layers = 8;
  constexpr std::int64_t steps = 500;
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    const auto state = [&](std::int64_t layer, std::int64_t step) {
      return packed_tile(data, side, 1 + layer * (steps + 1) + step);
    };
    const Matrix weights = packed_tile(data, side, 0);
    for (std::int64_t step = 1; step <= steps; ++step) {
      for (std::int64_t layer = 1; layer <= layers; ++layer) {
        for (const Matrix& input : {state(layer - 1, step), state(layer, step - 1)}) {
          batch.add(Gemm{.a = weights, .b = input, .c = state(layer, step), .alpha = damping(side), .beta = 1});
        }
      }
    }
  };
  return {fmt::format("pipeline tiles of {}", side), (1 + (layers + 1) * (steps + 1)) * side * side, add};
}

BatchPattern gauss_seidel(std::int64_t side) {
  constexpr std::int64_t tiles = 1000;
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    for (int sweep = 0; sweep < 10; ++sweep) {
      for (std::int64_t i = 1; i + 1 < tiles; ++i) {
        for (const std::int64_t neighbour : {i - 1, i + 1}) {
          batch.add(Axpy{.x = packed_tile(data, side, neighbour), .y = packed_tile(data, side, i), .alpha = 0.25});
        }
      }
    }
  };
  return {fmt::format("gauss-seidel tiles of {}", side), tiles * side * side, add};
}

BatchPattern panel_cholesky(std::int64_t side) {
  const std::int64_t n = 32 * side;
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    const auto tile = [&](std::int64_t top, std::int64_t left) {
      return data.matrix(side, side, top * n + left, n, 1);
    };
    const auto panel = [&](std::int64_t top, std::int64_t left) {
      return data.matrix(n - top, side, top * n + left, n, 1);
    };
    batch.add(Fill{.x = data.vector(n, 0, n + 1), .value = static_cast<double>(2 * n)});
    for (std::int64_t k = 0; k < n; k += side) {
      batch.add(Cholesky{.a = tile(k, k)});
      if (k + side == n) break;
      batch.add(TriangularSolve{.a = tile(k, k), .b = panel(k + side, k), .side = Side::right, .transposed = true});
      for (std::int64_t j = k + side; j < n; j += side) {
        batch.add(Gemm{.a = panel(j, k), .b = tile(j, k).transposed(), .c = panel(j, j), .alpha = -1, .beta = 1});
      }
    }
  };
  return {fmt::format("cholesky panels of {}", side), n * n, add};
}

BatchPattern elimination(std::int64_t n) {
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    for (std::int64_t k = 0; k < n; ++k) {
      const auto column = [&](std::int64_t j) { return data.vector(n - k - 1, (k + 1) * n + j, n); };
      for (std::int64_t j = k + 1; j < n; ++j) batch.add(Axpy{.x = column(k), .y = column(j), .alpha = -damping(n)});
    }
  };
  return {fmt::format("elimination side {}", n), n * n, add};
}

BatchPattern rows_then_columns(std::int64_t n) {
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    for (std::int64_t i = 0; i < n; ++i) batch.add(Scale{.x = data.vector(n, i * n), .alpha = 1.1});
    for (std::int64_t j = 0; j < n; ++j) batch.add(Scale{.x = data.vector(n, j, n), .alpha = 0.7});
  };
  return {fmt::format("rows then columns side {}", n), n * n, add};
}

/// Blocks are added into one matrix at random multiples of half their side.
BatchPattern assembly(std::int64_t side) {
  constexpr std::int64_t blocks = 10'000;
  const std::int64_t n = 50 * side;
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    std::minstd_rand random(1);
    for (std::int64_t i = 0; i < blocks; ++i) {
      const std::int64_t top = static_cast<std::int64_t>(random() % 99) * side / 2;
      const std::int64_t left = static_cast<std::int64_t>(random() % 99) * side / 2;
      batch.add(Axpy{.x = data.matrix(side, side, n * n + i * side * side),
                     .y = data.matrix(side, side, top * n + left, n, 1)});
    }
  };
  return {fmt::format("assembly blocks of {}", side), n * n + blocks * side * side, add};
}

/// Element (i, j) of all matrices lies together.
BatchPattern interleaved_gemms(std::int64_t side) {
  constexpr std::int64_t count = 10'000;
  const auto add = [=](Batch& batch, const DataBuffer& data) {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto member = [&](std::int64_t set) {
        return data.matrix(side, side, set * side * side * count + i, side * count, count);
      };
      batch.add(Gemm{.a = member(0), .b = member(1), .c = member(2)});
    }
  };
  return {fmt::format("interleaved gemms of {}", side), 3 * side * side * count, add};
}

/// A pattern on a backend of its own, whose buffer wraps the given values.
class PatternRun {
 public:
  PatternRun(const BatchPattern& pattern, std::vector<double>& values, int threads)
      : pattern_(pattern),
        cpu_(load_backend("cpu", {.threads = threads})),
        data_(cpu_.wrap(values)),
        batch_(add()),
        plan_(prepare()) {}

  [[nodiscard]] Batch add() const {
    Batch batch;
    pattern_.add(batch, data_);
    return batch;
  }
  [[nodiscard]] Plan prepare() const { return cpu_.executor().prepare(batch_); }
  void replay() const { plan_.run(); }
  void once() const { cpu_.executor().run(add()); }
  [[nodiscard]] double items() const { return static_cast<double>(batch_.size()); }

 private:
  const BatchPattern& pattern_;
  Backend cpu_;
  DataBuffer data_;
  Batch batch_;
  Plan plan_;
};

Cells measure_pattern(const BatchPattern& pattern, int rounds) {
  std::vector<double> start(pattern.length);
  std::mt19937 random(1);
  std::ranges::generate(start, [&] { return std::uniform_real_distribution(0.5, 1.0)(random); });
  std::vector<double> values = start;
  const auto reset = [&] { std::ranges::copy(start, values.begin()); };
  const PatternRun one(pattern, values, 1);
  const PatternRun two(pattern, values, 2);

  one.replay();
  const std::vector<double> in_order = values;
  if (in_order == start || !std::ranges::all_of(in_order, [](double value) { return std::isfinite(value); })) {
    throw std::runtime_error("the items changed nothing, or overflowed");
  }
  reset();
  two.replay();
  if (values != in_order) throw std::runtime_error("two threads did not give the result of one");

  const std::vector<double> seconds = time_interleaved({{"Sheaf", "add", [&] { std::ignore = two.add(); }},
                                                        {"Sheaf", "prepare", [&] { std::ignore = one.prepare(); }},
                                                        {"Sheaf", "prepare", [&] { std::ignore = two.prepare(); }},
                                                        {"Sheaf", "replay", [&] { one.replay(); }, 1, reset},
                                                        {"Sheaf", "replay", [&] { two.replay(); }, 2, reset},
                                                        {"Sheaf", "once", [&] { one.once(); }, 1, reset},
                                                        {"Sheaf", "once", [&] { two.once(); }, 2, reset}},
                                                       rounds);
  const auto each = [&](std::size_t index) { return fmt::format("{:.0f}", seconds[index] * 1e9 / one.items()); };
  Cells cells{each(0), each(1) + "; " + each(2), each(3) + "; " + each(4), each(5) + "; " + each(6)};
  std::ranges::copy(ratio_cells(seconds[3] / seconds[4], pattern.replay_target), std::back_inserter(cells));
  std::ranges::copy(ratio_cells(seconds[5] / seconds[6], 1), std::back_inserter(cells));
  return cells;
}

}  // namespace

Group schedule_cases() {
  Group group{"Dependent f64 items on one thread and on two, ns per item",
              {"add", "prepare", "run", "Once", "Ratio of runs", "Target", "Met", "Ratio once", "Target", "Met"},
              {}};
  for (const BatchPattern& pattern :
       {wavefront(8, 100, 1), wavefront(32, 100, 1.6), wavefront(64, 32, 1.6), wavefront_of_axpys(8),
        wavefront_of_axpys(32), pipeline(8), pipeline(64), gauss_seidel(8), gauss_seidel(64), panel_cholesky(8),
        panel_cholesky(32), elimination(150), elimination(600), rows_then_columns(1000), assembly(6), assembly(24),
        interleaved_gemms(4), interleaved_gemms(12)}) {
    group.cases.push_back({"schedule " + pattern.name, [=](int rounds) { return measure_pattern(pattern, rounds); }});
  }
  return group;
}

}  // namespace sheaf::bench
