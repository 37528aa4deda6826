// Decompositions of random matrices in f64, used once. All libraries read and write the same column-major arrays.
#include "peers/decompositions.hpp"

#include <fmt/format.h>

#include <random>

#include "contest.hpp"
#include "once.hpp"
#include "problem_sets.hpp"

namespace sheaf::bench {
namespace {

const Cells decomposing_libraries{"OpenBLAS", any_rank_library, "Eigen"};

/// How m follows from n.
enum class Height : std::uint8_t { square, drawn_alike, up_to_64 };

/// `count` matrices, whose n is drawn from `least` to `most`.
struct Population {
  int count = 1;
  int least = 1;
  int most = 1;
  Height height = Height::square;
};

std::vector<Extent> random_extents(const Population& population) {
  std::mt19937 random(1);
  const auto draw = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  std::vector<Extent> extents(population.count);
  for (Extent& extent : extents) {
    extent.m = extent.n = draw(population.least, population.most);
    if (population.height == Height::drawn_alike) extent.m = draw(population.least, population.most);
    if (population.height == Height::up_to_64) extent.m = draw(extent.n, 64);
  }
  return extents;
}

Cells decompose_once(const Problems& problems, Target target, int rounds) {
  const Backend cpu = load_backend("cpu", {.threads = 1});
  const ProblemArrays arrays(problems, [&](std::span<double> elements) { return cpu.wrap(elements); });
  const std::size_t count = problems.items.size();
  std::vector<Contender> contenders = on_one_thread(lapack_decomposition_loops(problems), count);
  for (const Contender& peer : on_one_thread(eigen_decomposition_loops(problems), count)) contenders.push_back(peer);
  for (const Contender& own : once_and_replay(cpu, [&] { return arrays.batch(); })) contenders.push_back(own);
  for (const Contender& contender : contenders) {
    problems.clear_outputs();
    contender.run();
    problems.check(fmt::format("{} ({})", contender.library, contender.form));
  }
  return once_cells(decomposing_libraries, contenders, count, target, rounds);
}

void add_decomposition(Group& group, const std::string& name, Decomposition kind, const Population& population,
                       Target target) {
  group.cases.push_back({"decompose " + name, [=](int rounds) {
                           return decompose_once(Problems(kind, random_extents(population)), target, rounds);
                         }});
}

void add_spectra(Group& group, int count, int least, int most, Target target) {
  const std::string range = fmt::format(" {}..{}", least, most);
  add_decomposition(group, "svd" + range, Decomposition::svd, {count, least, most, Height::drawn_alike}, target);
  add_decomposition(group, "svd square" + range, Decomposition::svd, {count, least, most}, target);
  add_decomposition(group, "eigh" + range, Decomposition::eigh, {count, least, most}, target);
}

/// A cliff shows as a ratio that falls between neighbouring sides.
void add_sweep(Group& group, const char* name, Decomposition kind) {
  for (const int side : {31, 32, 33, 34, 64, 65, 128, 256}) {
    const int count = (1 << 18) / (side * side);
    add_decomposition(group, fmt::format("{} side {}", name, side), kind, {count, side, side}, {});
  }
}

}  // namespace

Group decomposition_cases() {
  Group group{"Decompositions in f64 with their vectors, used once on one thread, ns per matrix",
              once_columns(decomposing_libraries),
              {}};
  add_spectra(group, 10'000, 1, 16, 2.5);
  add_spectra(group, 2000, 1, 32, 1.5);
  add_spectra(group, 80, 33, 128, 0.9);
  constexpr Population tall{10'000, 1, 16, Height::up_to_64};
  add_decomposition(group, "qr up to 64 x 16", Decomposition::qr, tall, 2);
  add_decomposition(group, "least squares up to 64 x 16", Decomposition::least_squares, tall, 2);
  add_sweep(group, "svd", Decomposition::svd);
  add_sweep(group, "eigh", Decomposition::eigh);
  return group;
}

}  // namespace sheaf::bench
