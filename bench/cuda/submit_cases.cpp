// How long Plan::submit holds the host while the device is idle, beside one small cuBLAS call.
#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "cases.hpp"
#include "cublas.hpp"
#include "timing.hpp"

namespace sheaf::bench::cuda {
namespace {

constexpr double target_seconds = 10e-6;
constexpr int submissions_per_round = 100;
constexpr int vector_length = 16;

/// The times of calls that start work on the device.
class Latency {
 public:
  void sample(const std::function<void()>& start, const std::function<void()>& wait) {
    starting_.push_back(seconds_of(start));
    finishing_.push_back(starting_.back() + seconds_of(wait));
  }

  [[nodiscard]] double to_return() const { return median(starting_); }
  [[nodiscard]] double to_finish() const { return median(finishing_); }

 private:
  std::vector<double> starting_;
  std::vector<double> finishing_;
};

/// Each of `width` buffers has 1 added to it `depth` times.
Cells submit_latency(int width, int depth, int shrink, int rounds) {
  const Backend backend = open_cuda_backend();
  const DataBuffer ones = backend.upload(std::vector<float>(vector_length, 1));
  std::vector<DataBuffer> sums;
  Batch batch;
  for (int i = 0; i < width; ++i) {
    const DataBuffer& sum = sums.emplace_back(backend.zeros(DataType::f32, vector_length, AllocationMode::pooled));
    for (int j = 0; j < depth; ++j) batch.add(Axpy{.x = ones.vector(vector_length), .y = sum.vector(vector_length)});
  }
  const AggregateExecutor executor = backend.executor();
  const Plan plan = executor.prepare(batch);

  const Lanes lanes(backend, 1);
  const DataBuffer square = backend.zeros(DataType::f32, vector_length);
  const Calls calls{single_call(DataType::f32, {4, 4, 4}, {pointer_to(ones), pointer_to(ones), pointer_to(square)})};
  square.flush();

  Latency own;
  Latency peer;
  const int runs = rounds * shrunken(submissions_per_round, shrink);
  for (int run = 0; run < runs; ++run) {
    own.sample([&] { plan.submit(); }, [&] { executor.wait(); });
    peer.sample([&] { lanes.issue(calls, 1); }, [&] { lanes.wait(1); });
  }
  const auto holds = [](const DataBuffer& buffer, float value) {
    return buffer.to_vector<float>() == std::vector<float>(vector_length, value);
  };
  // An f32 stops counting at 2^24.
  const auto total = static_cast<float>(std::min(std::int64_t{runs} * depth, std::int64_t{1} << 24U));
  if (!std::ranges::all_of(sums, [&](const DataBuffer& sum) { return holds(sum, total); })) {
    throw std::runtime_error(fmt::format("Sheaf does not give {} after {} runs", total, runs));
  }
  if (!holds(square, 4)) throw std::runtime_error("cuBLAS does not give 4 for the square of a 4 x 4 matrix of ones");

  Cells cells{std::to_string(plan.size())};
  for (const double seconds : {own.to_return(), own.to_finish(), peer.to_return(), peer.to_finish()}) {
    cells.push_back(microseconds(seconds));
  }
  const Target target = unless_shrunken(target_seconds, shrink);
  cells.push_back(target ? fmt::format("under {:.0f}", *target * 1e6) : "");
  cells.emplace_back(target ? (own.to_return() < *target ? "yes" : "no") : "");
  return cells;
}

}  // namespace

Group submit_cases(int shrink) {
  Group group{"Starting work on an idle device, µs",
              {"Items", "Sheaf returns", "Sheaf finishes", "One gemm returns", "One gemm finishes", "Target", "Met"},
              {}};
  const auto add = [&](const std::string& name, int width, int depth) {
    group.cases.push_back({name, [=](int rounds) { return submit_latency(width, depth, shrink, rounds); }});
  };
  add("submit one item", 1, 1);
  add("submit a buffer per item", shrunken(10'000, shrink), 1);
  add("submit a chain", 1, shrunken(1'000, shrink));
  return group;
}

}  // namespace sheaf::bench::cuda
