// Ragged decompositions, beside the batched calls of cuSOLVER and cuBLAS.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <utility>

#include "cases.hpp"
#include "drivers.hpp"
#include "problem_sets.hpp"
#include "process.hpp"
#include "timing.hpp"

namespace sheaf::bench::cuda {
namespace {

/// NVIDIA states no bound for its errors, so they may be this many times what Sheaf's may be.
constexpr double peers_leeway = 10;

/// Squares of sides 1..32, the largest first.
std::vector<Extent> sorted_squares(int count) {
  std::mt19937 random(1);
  std::vector<Extent> extents(count);
  for (Extent& extent : extents) extent.m = extent.n = std::uniform_int_distribution(1, 32)(random);
  std::ranges::sort(extents, std::greater(), &Extent::n);
  return extents;
}

void transpose_right_factors(const Problems& problems) {
  for (const Problem& item : problems.items) {
    for (int j = 0; j < item.n; ++j) {
      for (int i = 0; i < j; ++i) std::swap(item.right[i + j * item.n], item.right[j + i * item.n]);
    }
  }
}

/// One case's operands on the device, and the contenders whose results have been checked.
class DecompositionContest {
 public:
  DecompositionContest(Decomposition kind, DataType type, int count)
      : problems_(kind, sorted_squares(count)),
        arrays_(problems_, [&](std::span<double> elements) { return backend_.upload(elements).cast(type); }),
        epsilon_(type == DataType::f32 ? std::numeric_limits<float>::epsilon()
                                       : std::numeric_limits<double>::epsilon()) {}

  /// Sheaf comes first.
  std::vector<Contender> checked_contenders() {
    std::vector<Contender> contenders{
        {"Sheaf", "a plan", [plan = backend_.executor().prepare(arrays_.batch())] { plan.run(); }}};
    fetch_results_of(contenders.front());
    problems_.check("Sheaf", epsilon_);
    for (const Driver& driver : drivers_for(backend_, problems_, arrays_.buffers)) {
      for (const Contender& form : forms_of(driver)) {
        fetch_results_of(form);
        if (problems_.kind == Decomposition::svd) transpose_right_factors(problems_);
        problems_.check(fmt::format("{} ({})", form.library, form.form), peers_leeway * epsilon_);
        contenders.push_back(form);
      }
    }
    if (contenders.size() == 1) throw std::runtime_error("none of NVIDIA's routines could run");
    return contenders;
  }

 private:
  /// On one stream and on all. A driver that cannot run is left out, and reported.
  std::vector<Contender> forms_of(const Driver& driver) {
    const std::int64_t length = driver.overwritten.length();
    Batch copy;
    copy.add(Copy{arrays_.buffers.a.vector(length), driver.overwritten.vector(length)});
    const auto restore = [plan = backend_.executor().prepare(copy)] { plan.run(); };
    try {
      const Calls calls = driver.prepare(solvers_, lanes_);
      const auto form = [&](const std::string& name, std::size_t width) {
        return Contender{driver.name, name, [this, calls, width] { lanes_.run(calls, width); }, 1, restore};
      };
      restore();
      lanes_.run(calls, 1);
      return {form("1 stream", 1), form(fmt::format("{} streams", lanes_.size()), lanes_.size())};
    } catch (const std::exception& error) {
      print_error(fmt::format("{} is left out: {}", driver.name, error.what()).c_str());
      lanes_.wait(lanes_.size());
      return {};
    }
  }

  /// Runs it on outputs that are NaN, and copies them to the host.
  void fetch_results_of(const Contender& contender) const {
    const PerOperand<DataBuffer>& device = arrays_.buffers;
    const std::array outputs{std::pair(device.left, problems_.left), std::pair(device.values, problems_.values),
                             std::pair(device.right, problems_.right)};
    for (const auto& [buffer, host] : outputs) {
      buffer.fill(std::nan(""));
      buffer.flush();
    }
    if (contender.reset) contender.reset();
    contender.run();
    for (const auto& [buffer, host] : outputs) buffer.cast(DataType::f64).read_into(host);
  }

  Backend backend_ = open_cuda_backend();
  Lanes lanes_{backend_, lane_count};
  SolverHandles solvers_;
  Problems problems_;
  ProblemArrays arrays_;
  double epsilon_;
};

Cells decomposition_cells(Decomposition kind, DataType type, int count, Target target, int rounds) {
  DecompositionContest contest(kind, type, count);
  const std::vector<Contender> contenders = contest.checked_contenders();
  const std::vector<double> seconds = time_interleaved(contenders, rounds);
  const auto best = std::min_element(seconds.begin() + 1, seconds.end());
  const Contender& peer = contenders[best - seconds.begin()];
  Cells cells{std::to_string(count), milliseconds(seconds[0]),
              fmt::format("{} ({}, {})", milliseconds(*best), peer.library, peer.form)};
  for (const std::string& cell : ratio_cells(*best / seconds[0], target)) cells.push_back(cell);
  return cells;
}

}  // namespace

Group decomposition_cases(int shrink) {
  Group group{"Ragged decompositions, beside batched calls for each size, ms",
              {"Matrices", "Sheaf", "Best peer", "Ratio", "Target", "Met"},
              {}};
  const auto add = [&](const char* name, Decomposition kind) {
    for (const DataType type : {DataType::f32, DataType::f64}) {
      group.cases.push_back({fmt::format("decompose {} 1..32 {}", name, name_of(type)), [=](int rounds) {
                               return decomposition_cells(kind, type, shrunken(32'000, shrink),
                                                          unless_shrunken(2, shrink), rounds);
                             }});
    }
  };
  add("svd", Decomposition::svd);
  add("eigh", Decomposition::eigh);
  add("qr", Decomposition::qr_without_q);
  return group;
}

}  // namespace sheaf::bench::cuda
