// `sheaf bench`: a few standard batches, timed on each backend.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "commands.hpp"
#include "open_plugin.hpp"
#include "sheaf/sheaf.hpp"

namespace sheaf::tools {
namespace {

constexpr std::chrono::milliseconds time_for_each{200};
constexpr std::int64_t small_items = 4000;

/// Makes the same batches on every backend.
class Workbench {
 public:
  Workbench(const Backend& backend, DataType type) : backend_(backend), type_(type) {}

  Batch ragged_gemms() {
    const DataBuffer a = values(small_items * 32 * 32);
    const DataBuffer b = values(a.length());
    const DataBuffer c = values(a.length());
    Batch batch;
    for (std::int64_t at = 0; std::ssize(batch) < small_items;) {
      const auto [m, n, k] = std::array{up_to(32), up_to(32), up_to(32)};
      batch.add(Gemm{a.matrix(m, k, at), b.matrix(k, n, at), c.matrix(m, n, at)});
      at += std::max({m * k, k * n, m * n});
    }
    return batch;
  }

  Batch block_sums() {
    constexpr std::int64_t blocks = 500;
    constexpr std::int64_t side = 13;
    const DataBuffer factors = values(blocks * side * side);
    const DataBuffer sums = values(factors.length());
    const auto any_block = [&](const DataBuffer& all) {
      return all.matrix(side, side, (up_to(blocks) - 1) * side * side);
    };
    Batch batch;
    while (std::ssize(batch) < small_items)
      batch.add(Gemm{any_block(factors), any_block(factors), any_block(sums), 1, 1});
    return batch;
  }

  Batch large_gemm() {
    constexpr std::int64_t side = 384;
    const DataBuffer a = values(side * side);
    const DataBuffer c = values(side * side);
    Batch batch;
    batch.add(Gemm{a.matrix(side, side), a.matrix(side, side), c.matrix(side, side)});
    return batch;
  }

  Batch ragged_axpys() {
    const DataBuffer x = values(small_items * 256);
    const DataBuffer y = values(x.length());
    Batch batch;
    for (std::int64_t at = 0; std::ssize(batch) < small_items;) {
      const std::int64_t length = up_to(256);
      batch.add(Axpy{x.vector(length, at), y.vector(length, at), 0.5});
      at += length;
    }
    return batch;
  }

  Batch long_dot() {
    const DataBuffer x = values(4'000'000);
    const DataBuffer y = values(x.length());
    const DataBuffer result = values(1);
    Batch batch;
    batch.add(Dot{x.vector(x.length()), y.vector(y.length()), result.element(0)});
    return batch;
  }

  Batch bags() {
    constexpr std::int64_t rows = 50'000;
    constexpr std::int64_t width = 64;
    std::vector<std::int64_t> members(small_items * 16);
    for (std::int64_t& row : members) row = up_to(rows) - 1;
    const DataBuffer indices = backend_.upload(members);
    const DataBuffer table = values(rows * width);
    const DataBuffer pooled = values(small_items * width);
    Batch batch;
    batch.add(EmbeddingBag{.table = table.matrix(rows, width),
                           .indices = indices.vector(indices.length()),
                           .output = pooled.matrix(small_items, width)});
    return batch;
  }

  Batch tiny_axpy() {
    const DataBuffer x = values(2);
    Batch batch;
    batch.add(Axpy{x.element(0), x.element(1)});
    return batch;
  }

 private:
  std::int64_t up_to(std::int64_t most) { return static_cast<std::int64_t>(engine_() % most) + 1; }

  [[nodiscard]] DataBuffer values(std::int64_t length) const {
    DataBuffer buffer = backend_.allocate(type_, length);
    buffer.set_data(std::vector<float>(length, 0.25F));
    return buffer;
  }

  const Backend& backend_;
  DataType type_;
  std::minstd_rand engine_;
};

struct Workload {
  const char* title;
  const char* op;
  DataType type;
  Batch (Workbench::*make)();
  bool prepares_each_time = false;
};

constexpr std::array<Workload, 9> workloads{{
    {"4000 gemms, sides 1 to 32, f32", "gemm", DataType::f32, &Workbench::ragged_gemms},
    {"4000 gemms, sides 1 to 32, f64", "gemm", DataType::f64, &Workbench::ragged_gemms},
    {"4000 gemms into 500 blocks of side 13, f64", "gemm", DataType::f64, &Workbench::block_sums},
    {"the same, prepared each time", "gemm", DataType::f64, &Workbench::block_sums, true},
    {"1 gemm of side 384, f32", "gemm", DataType::f32, &Workbench::large_gemm},
    {"4000 axpys, lengths 1 to 256, f32", "axpy", DataType::f32, &Workbench::ragged_axpys},
    {"1 axpy of one element, f32", "axpy", DataType::f32, &Workbench::tiny_axpy},
    {"1 dot of 4 million elements, f32", "dot", DataType::f32, &Workbench::long_dot},
    {"4000 bags of 16 rows of width 64, f32", "embedding_bag", DataType::f32, &Workbench::bags},
}};

/// The first run warms up, unless it takes all the time.
double median_microseconds(const std::function<void()>& run) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (const Clock::time_point end = Clock::now() + time_for_each; times.empty() || Clock::now() < end;) {
    const Clock::time_point start = Clock::now();
    run();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  if (times.size() > 1) times.erase(times.begin());
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::string figure_of(const Workload& workload, const Backend& backend) {
  if (!backend.supports(workload.op, workload.type)) return "-";
  Workbench workbench(backend, workload.type);
  const Batch batch = (workbench.*workload.make)();
  const AggregateExecutor executor = backend.executor();
  const Plan plan = executor.prepare(batch);
  return fmt::format("{:.1f}",
                     median_microseconds([&] { workload.prepares_each_time ? executor.run(batch) : plan.run(); }));
}

std::vector<std::string> usable_backends() {
  const BackendListing listing = list_backends("auto");
  std::vector<std::string> names;
  for (const BackendCandidate& candidate : listing.candidates) {
    if (candidate.error.empty()) names.push_back(candidate.name);
  }
  if (names.empty()) throw std::runtime_error(listing.error);
  return names;
}

}  // namespace

int run_bench(const BenchArguments& arguments) {
  const std::vector<std::string> names = arguments.targets.empty() ? usable_backends() : arguments.targets;
  std::vector<Backend> backends(names.size());
  std::ranges::transform(names, backends.begin(), open_plugin);

  const auto print_row = [&](std::string_view title, const std::function<std::string(std::size_t)>& cell) {
    std::string row = fmt::format("{:<42}", title);
    for (std::size_t i = 0; i < names.size(); ++i) {
      row += fmt::format("  {:>{}}", cell(i), std::max<std::size_t>(names[i].size(), 11));
    }
    fmt::print("{}\n", row);
    (void)std::fflush(stdout);
  };
  print_row("Microseconds for each run", [&](std::size_t i) { return names[i]; });
  int status = EXIT_SUCCESS;
  for (const Workload& workload : workloads) {
    print_row(workload.title, [&](std::size_t i) -> std::string {
      try {
        return figure_of(workload, backends[i]);
      } catch (const Error& error) {
        fmt::print(stderr, "sheaf: {}, in '{}': {}\n", names[i], workload.title, error.what());
        status = EXIT_FAILURE;
        return "failed";
      }
    });
  }
  return status;
}

}  // namespace sheaf::tools
