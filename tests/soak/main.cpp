// sheaf-soak: random batches of every op, from several threads, with allocations that fail.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>
#include <limits>
#include <optional>
#include <sheaf/sheaf.hpp>

#include "host_allocation.hpp"
#include "memory_use.hpp"
#include "worker.hpp"

namespace sheaf::soak {
namespace {

using Clock = std::chrono::steady_clock;

/// Each lap has new threads. Memory is measured between laps, and compared with that after the warm-up.
constexpr int laps = 12;
constexpr int warm_up_laps = 3;
constexpr std::array allocation_modes{AllocationMode::pooled, AllocationMode::heap, AllocationMode::direct};

struct Options {
  std::string backend;
  std::int64_t batches = 100'000;
  double seconds = std::numeric_limits<double>::infinity();
  int threads = 4;
  std::uint64_t seed = 1;
  std::map<std::string, std::string> plugin_options;
};

class Soak {
 public:
  explicit Soak(Options options)
      : options_(std::move(options)),
        backend_(load_backend(options_.backend, {.extra = options_.plugin_options})),
        sources_(sources_for(backend_)) {}

  void run() {
    fmt::print("backend: {}\nseed: {}\nthreads: {}\n", backend_.name(), options_.seed, options_.threads);
    MemoryUse warm;
    for (int lap = 0; lap < laps; ++lap) {
      run_lap(lap);
      const MemoryUse use = measure_memory(backend_);
      print_lap(lap, use);
      if (lap < warm_up_laps) warm = use;
      require_flat(warm, use);
    }
    print_totals();
    require_coverage();
    fmt::print("result: passed\n");
  }

 private:
  [[nodiscard]] double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  void run_lap(int lap) {
    backend_.set_allocation_mode(allocation_modes.at(lap % allocation_modes.size()));
    std::vector<std::future<Tally>> shares;
    shares.reserve(options_.threads);
    for (int thread = 0; thread < options_.threads; ++thread) {
      shares.push_back(std::async(std::launch::async, &Soak::run_share, this, lap, thread));
    }
    for (std::future<Tally>& share : shares) tally_.add(share.get());
    Faults(backend_, 0).lift();
  }

  Tally run_share(int lap, int thread) {
    const std::int64_t shares = std::int64_t{laps} * options_.threads;
    const std::int64_t share = std::int64_t{lap} * options_.threads + thread;
    const std::int64_t count = options_.batches / shares + (share < options_.batches % shares ? 1 : 0);
    const double deadline = options_.seconds * (lap + 1) / laps;
    Worker worker(backend_, sources_, static_cast<Style>(lap % 2), options_.seed * 1'000'003 + share);
    for (std::int64_t batch = 0; batch < count && !failed_ && elapsed() < deadline; ++batch) {
      try {
        worker.run_batch();
      } catch (const std::exception& error) {
        failed_ = true;
        throw std::runtime_error(fmt::format("lap {}, thread {}, batch {}: {}", lap + 1, thread, batch, error.what()));
      }
    }
    return worker.tally();
  }

  void print_lap(int lap, const MemoryUse& use) const {
    fmt::print("lap {}: {} batches in {:.1f} s", lap + 1, tally_.batches, elapsed());
    for (const Gauge& gauge : use) fmt::print(", {} {} KiB", gauge.name, gauge.bytes / 1024);
    fmt::print("\n");
    (void)std::fflush(stdout);
  }

  void print_totals() const {
    std::int64_t items = 0;
    for (const auto& [op, count] : tally_.items) items += count;
    fmt::print("batches: {}\nitems: {} of {} ops\nitems that failed, as they did in order: {}\n", tally_.batches, items,
               tally_.items.size(), tally_.failed_items);
    fmt::print("ops on sets: {}\nplans rebound: {}\n", tally_.groups, tally_.rebound_plans);
    fmt::print("host allocations made to fail: {}\ncalls repeated: {} after bad_alloc, {} after out_of_memory\n",
               failed_host_allocations(), tally_.bad_allocs, tally_.refusals);
  }

  void require_coverage() const {
    const bool every_op =
        std::ranges::all_of(sources_, [&](const Source& each) { return tally_.items.contains(each.op); });
    if (every_op && std::min({tally_.groups, tally_.rebound_plans, tally_.bad_allocs, tally_.refusals}) > 0) return;
    throw std::runtime_error(
        "the run was too short to try every op, sets, rebinding and both kinds of allocation failure");
  }

  Options options_;
  Backend backend_;
  std::vector<Source> sources_;
  Clock::time_point start_ = Clock::now();
  std::atomic<bool> failed_ = false;
  Tally tally_;
};

int run_command(int argc, char** argv) {
  CLI::App app("Runs random batches of every op from several threads, with allocations that fail.", "sheaf-soak");
  Options options;
  std::vector<std::pair<std::string, std::string>> plugin_options;
  app.add_option("backend", options.backend, "As SHEAF_BACKEND, which is the default");
  app.add_option("--batches", options.batches, "In all")->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--seconds", options.seconds, "Ends the run sooner, after this long")->check(CLI::PositiveNumber);
  app.add_option("--threads", options.threads, "That submit batches")->check(CLI::Range(1, 256))->capture_default_str();
  app.add_option("--seed", options.seed, "Decides each thread's batches")->capture_default_str();
  app.add_option("--option", plugin_options, "A key and a value for the plugin");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.plugin_options.insert(plugin_options.begin(), plugin_options.end());
  Soak(std::move(options)).run();
  return 0;
}

}  // namespace
}  // namespace sheaf::soak

int main(int argc, char** argv) try {
  return sheaf::soak::run_command(argc, argv);
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "sheaf-soak: %s\n", error.what());
  return 1;
}
