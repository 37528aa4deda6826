// The time and memory that `add`, `prepare` and `rebind` take per item, as batches grow. The backend is SHEAF_BACKEND,
// or the CPU with two threads, so the whole schedule is built. Each sample is a fresh process: its times include page
// faults, and it reuses no memory.
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>
#include <span>
#include <stdexcept>

#include "cases.hpp"
#include "process.hpp"
#include "sheaf/loader.hpp"
#include "timing.hpp"

namespace sheaf::bench {
namespace {

constexpr std::int64_t block_edge = 4;
constexpr std::int64_t block_length = block_edge * block_edge;
constexpr int input_blocks = 1024;

/// All are for the whole batch. Bytes are resident ones, beyond what the process held before the first `add`.
struct Sample {
  double add_seconds;
  double prepare_seconds;
  double batch_bytes;
  double peak_bytes;  ///< The batch, the plan and whatever `prepare` needed meanwhile.
  double plan_bytes;  ///< Once the batch is gone.
  double rebind_seconds;
  double once_bytes;  ///< The peak of a batch that is run at once.
};

/// Each item's output block. With one item to a block they ascend; otherwise they are shuffled.
std::vector<int> output_blocks(int items, int sharing) {
  std::vector<int> outputs(items);
  for (int i = 0; i < items; ++i) outputs[i] = i / sharing;
  if (sharing > 1) std::shuffle(outputs.begin(), outputs.end(), std::mt19937(1));
  return outputs;
}

/// What a caller holds before it starts.
struct Products {
  std::vector<int> inputs;
  std::vector<int> weights;
  std::vector<int> outputs;

  Products(int items, int sharing) : inputs(items), weights(items), outputs(output_blocks(items, sharing)) {
    for (int i = 0; i < items; ++i) {
      inputs[i] = i % input_blocks;
      weights[i] = outputs[i] % input_blocks;
    }
  }

  void add_items(Batch& batch, const DataBuffer& ones, const DataBuffer& c) const {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      batch.add(Gemm{.a = ones.matrix(block_edge, block_edge, inputs[i] * block_length),
                     .b = ones.matrix(block_edge, block_edge, weights[i] * block_length),
                     .c = c.matrix(block_edge, block_edge, outputs[i] * block_length),
                     .beta = 1});
    }
  }

  void add_sets(Batch& batch, const DataBuffer& ones, const DataBuffer& c) const {
    const auto blocks = [](const DataBuffer& buffer) {
      return buffer.matrices({.rows = block_edge, .cols = block_edge, .count = buffer.length() / block_length});
    };
    const Matrices all = blocks(ones);
    batch.add(each::Gemm{.a = all.select(inputs), .b = all.select(weights), .c = blocks(c).select(outputs), .beta = 1});
  }
};

enum class Form : std::uint8_t { items, sets };

Sample take_sample(int items, int sharing, Form form) {
  const char* chosen = std::getenv("SHEAF_BACKEND");
  const Backend backend = load_backend(chosen != nullptr ? chosen : "cpu", {.threads = 2});
  const Products products(items, sharing);
  const DataBuffer ones = backend.upload(std::vector<float>(input_blocks * block_length, 1));
  const DataBuffer c = backend.upload(std::vector<float>(items / sharing * block_length));
  const DataBuffer other = c.dup();
  forget_peak();

  Batch batch;
  Plan plan;
  Sample sample{};
  const double baseline = resident_bytes();
  const auto add = [&] { form == Form::sets ? products.add_sets(batch, ones, c) : products.add_items(batch, ones, c); };
  sample.add_seconds = seconds_of(add);
  sample.batch_bytes = resident_bytes() - baseline;
  sample.prepare_seconds = seconds_of([&] { plan = backend.executor().prepare(batch); });
  sample.peak_bytes = status_bytes("VmHWM") - baseline;
  batch = Batch();
  sample.plan_bytes = resident_bytes() - baseline;
  Plan rebound;
  sample.rebind_seconds = seconds_of([&] { rebound = plan.rebind({{c, other}}); });

  const auto expected = static_cast<float>(block_edge * sharing);
  for (const auto& [run, output] : {std::pair(plan, c), std::pair(rebound, other)}) {
    run.run();
    if (std::ranges::count(output.to_vector<float>(), expected) == output.length()) continue;
    throw std::runtime_error(fmt::format("the plan did not leave {} in every output element", expected));
  }

  plan = rebound = {};
  sample.once_bytes = peak_growth([&] {
    add();
    backend.executor().run(batch);
  });
  return sample;
}

/// A virtual machine may take its free pages from the host only when they are touched, at many times the cost of an
/// ordinary page fault. Touching and releasing enough of them just before a sample keeps that out of its times.
void warm_free_pages(std::size_t bytes) {
  const std::shared_ptr<void> pages = map_pages(bytes);
  madvise(pages.get(), bytes, MADV_HUGEPAGE);
  std::memset(pages.get(), 1, bytes);
}

Cells measure_planning(int items, int sharing, Form form, int rounds) {
  // A large batch takes seconds, so it gets fewer samples.
  const auto count = static_cast<std::size_t>(std::min(std::max(5'000'000 / items, 3), rounds));
  const std::shared_ptr<void> shared = map_pages(count * sizeof(Sample), MAP_SHARED);
  const std::span samples(static_cast<Sample*>(shared.get()), count);
  for (Sample& sample : samples) {
    warm_free_pages(std::size_t{700} * items);
    if (!run_in_child([&] { sample = take_sample(items, sharing, form); })) throw std::runtime_error("a sample failed");
  }

  const auto per_item = [&](double Sample::*field) {
    std::vector<double> values;
    for (const Sample& sample : samples) values.push_back(sample.*field / items);
    return median(values);
  };
  const auto whole = [](double value) { return fmt::format("{:.0f}", value); };
  return {whole(per_item(&Sample::add_seconds) * 1e9),
          whole(per_item(&Sample::prepare_seconds) * 1e9),
          whole(per_item(&Sample::rebind_seconds) * 1e9),
          whole(per_item(&Sample::batch_bytes)),
          whole(per_item(&Sample::peak_bytes)),
          whole(per_item(&Sample::plan_bytes)),
          whole(per_item(&Sample::once_bytes))};
}

Group planning_group(const std::string& what, Form form) {
  Group group{
      "Adding and preparing f32 gemms of side 4 as " + what + ", per item",
      {"add, ns", "prepare, ns", "rebind, ns", "Batch, bytes", "Peak, bytes", "Plan, bytes", "Peak of one use, bytes"},
      {}};
  for (const int sharing : {1, 8}) {
    for (const int items : {100'000, 1'000'000, 10'000'000}) {
      group.cases.push_back({fmt::format("planning {} {} {}", what, sharing == 1 ? "disjoint" : "shared", items),
                             [=](int rounds) { return measure_planning(items, sharing, form, rounds); }});
    }
  }
  return group;
}

}  // namespace

Group planning_cases() { return planning_group("items", Form::items); }

Group set_planning_cases() { return planning_group("sets", Form::sets); }

}  // namespace sheaf::bench
