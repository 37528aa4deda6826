// Factoring many matrices of unequal sizes, and solving one system with each.
//
// Every matrix is symmetric, so each library reads the same memory in the layout that it prefers. Those for LU are
// otherwise random, and swap rows at most steps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>

#include "contest.hpp"
#include "once.hpp"
#include "sheaf/loader.hpp"
#include "sheaf/ops/solvers.hpp"

namespace sheaf::bench {
namespace {

/// Packed systems of random sides that fill `bytes`. An item's `b` is its right-hand side, and its `c` a copy to solve.
template <class T>
std::vector<Item> random_systems(int least, int most, std::size_t bytes) {
  std::mt19937 random(1);
  std::vector<Item> items;
  for (Item next; static_cast<std::size_t>(next.a) * sizeof(T) < bytes;) {
    const int side = std::uniform_int_distribution(least, most)(random);
    items.push_back({.m = side, .k = side, .a = next.a, .b = next.b, .c = next.b});
    next.a += side * side;
    next.b += side;
  }
  return items;
}

/// The matrices as they were before any contender factored them.
template <class T>
std::vector<T> symmetric_matrices(const Work<T>& work, Factorisation factorisation) {
  std::mt19937 random(2);
  std::uniform_real_distribution<T> draw(-1, 1);
  std::vector<T> matrices(work.a.size());
  for (const Item& item : work.items) {
    T* a = &matrices[item.a];
    for (int i = 0; i < item.m; ++i) {
      for (int j = 0; j <= i; ++j) a[i * item.m + j] = a[j * item.m + i] = draw(random);
      if (factorisation == Factorisation::cholesky) a[i * item.m + i] += static_cast<T>(item.m + 1);
    }
  }
  return matrices;
}

/// LAPACK's test of a solve, `|b - a x| / (|a| |x| epsilon)` in 1-norms, which it accepts below 30.
template <class T>
double scaled_residual(int side, const T* a, const T* b, const T* x) {
  double residual = 0;
  double a_norm = 0;
  double x_norm = 0;
  for (int i = 0; i < side; ++i) {
    long double left = b[i];
    double row_norm = 0;
    for (int j = 0; j < side; ++j) {
      left -= static_cast<long double>(a[i * side + j]) * x[j];
      row_norm += std::abs(a[i * side + j]);
    }
    residual += static_cast<double>(std::abs(left));
    a_norm = std::max(a_norm, row_norm);
    x_norm += std::abs(x[i]);
  }
  return residual / (a_norm * x_norm * std::numeric_limits<T>::epsilon());
}

template <class T>
void check_residuals(const Work<T>& work, const std::vector<T>& matrices, const Contender& contender) {
  contender.reset();
  contender.run();
  for (const Item& item : work.items) {
    const double residual = scaled_residual(item.m, &matrices[item.a], &work.b[item.b], &work.c[item.c]);
    if (residual < 30) continue;
    throw std::runtime_error(fmt::format("{} ({}) leaves a scaled residual of {} in a system of side {}",
                                         contender.library, contender.form, residual, item.m));
  }
}

template <class T>
Contender sheaf_solver(const Work<T>& work, Factorisation factorisation) {
  const Backend cpu = load_backend("cpu", {.threads = 1});
  const DataBuffer matrices = cpu.wrap(work.a, work.memory);
  const DataBuffer unknowns = cpu.wrap(work.c, work.memory);
  const DataBuffer all_pivots = cpu.zeros(DataType::i32, unknowns.length());
  Batch batch;
  for (const Item& item : work.items) {
    const Matrix a = matrices.matrix(item.m, item.m, item.a);
    const Vector x = unknowns.vector(item.m, item.c);
    if (factorisation == Factorisation::cholesky) {
      batch.add(Cholesky{.a = a});
      batch.add(CholeskySolve{.factor = a, .b = x});
    } else {
      const Vector pivots = all_pivots.vector(item.m, item.c);
      batch.add(Lu{.a = a, .pivots = pivots});
      batch.add(LuSolve{.factors = a, .pivots = pivots, .b = x});
    }
  }
  return {"Sheaf", "replay", [plan = cpu.executor().prepare(batch)] { plan.run(); }};
}

/// Has each contender start from the same matrices, which must outlive it, and checks what it gives.
template <class T>
void reset_and_check(const Work<T>& work, const std::vector<T>& matrices, std::vector<Contender>& contenders) {
  for (Contender& contender : contenders) {
    contender.reset = [&] {
      std::copy(matrices.begin(), matrices.end(), work.a.begin());
      std::copy(work.b.begin(), work.b.end(), work.c.begin());
    };
    check_residuals(work, matrices, contender);
  }
}

template <class T>
Loops solver_loops(const Work<T>& work, Factorisation factorisation) {
  Loops loops = lapack_solver_loops(work, factorisation);
  for (Loop& loop : eigen_solver_loops(work, factorisation)) loops.push_back(std::move(loop));
  return loops;
}

/// The caller has one array, of the systems' sizes. The pivots' memory is made in each use.
Cells solvers_once(Factorisation factorisation, int threads, int rounds) {
  constexpr std::size_t about_a_million = std::size_t{748} * 1'000'000;
  const Work<double> work = make_work<double>({}, random_systems<double>(1, 16, about_a_million));
  const std::vector<double> matrices = symmetric_matrices(work, factorisation);
  std::vector<int> sizes;
  std::vector<std::size_t> bounds{0};
  for (const Item& item : work.items) {
    sizes.push_back(item.m);
    bounds.push_back(sizes.size());
  }
  const Backend cpu = load_backend("cpu", {.threads = threads});
  const auto make = [&, values = cpu.wrap(work.a), unknowns = cpu.wrap(work.c)] {
    const Matrices a = values.matrices({.rows = sizes, .cols = sizes});
    const Matrices x = unknowns.matrices({.rows = sizes});
    Batch batch;
    if (factorisation == Factorisation::cholesky) {
      batch.add(each::Cholesky{.a = a});
      batch.add(each::CholeskySolve{.factor = a, .b = x});
    } else {
      const Matrices pivots = cpu.matrices(DataType::i32, {.rows = sizes});
      batch.add(each::Lu{.a = a, .pivots = pivots});
      batch.add(each::LuSolve{.factors = a, .pivots = pivots, .b = x});
    }
    return batch;
  };
  const Loops loops = solver_loops(work, factorisation);
  std::vector<Contender> contenders =
      threads == 1 ? on_one_thread(loops, sizes.size()) : on_threads(loops, bounds, threads);
  for (Contender& own : once_and_replay(cpu, make)) contenders.push_back(std::move(own));
  reset_and_check(work, matrices, contenders);
  return once_cells(contenders, sizes.size(), 1.2, {}, rounds);
}

template <class T>
Cells solver_contest(const Work<T>& work, Factorisation factorisation, Target target, int rounds) {
  const std::vector<T> matrices = symmetric_matrices(work, factorisation);
  std::vector<Contender> contenders = on_one_thread(solver_loops(work, factorisation), work.items.size());
  contenders.push_back(sheaf_solver(work, factorisation));
  reset_and_check(work, matrices, contenders);

  std::vector<double> seconds = time_interleaved(contenders, rounds);
  const double ratio = *std::min_element(seconds.begin(), seconds.end() - 1) / seconds.back();
  for (double& time : seconds) time /= static_cast<double>(work.items.size());
  Cells cells{fmt::to_string(work.items.size()), nanoseconds(seconds.back()),
              library_cell("OpenBLAS", contenders, seconds), library_cell("Eigen", contenders, seconds)};
  for (const std::string& cell : ratio_cells(ratio, target)) cells.push_back(cell);
  return cells;
}

void add_systems(Group& group, int least, int most, const char* place, std::size_t bytes, Target target = {}) {
  for (const Factorisation factorisation : {Factorisation::cholesky, Factorisation::lu}) {
    const char* name = factorisation == Factorisation::lu ? "lu" : "cholesky";
    add_both_types(group, fmt::format("solve {}..{} {} {}", least, most, place, name), [=](auto zero, int rounds) {
      using T = decltype(zero);
      return solver_contest(make_work<T>({}, random_systems<T>(least, most, bytes)), factorisation, target, rounds);
    });
  }
}

}  // namespace

Group solver_once_cases() {
  Group group{"A million systems in f64, factored and solved once, ns per system", once_columns(), {}};
  for (const Factorisation factorisation : {Factorisation::cholesky, Factorisation::lu}) {
    for (const int threads : {1, 2}) {
      group.cases.push_back(
          {fmt::format("once solve 1..16 {} on {}", factorisation == Factorisation::lu ? "lu" : "cholesky", threads),
           [=](int rounds) { return solvers_once(factorisation, threads, rounds); }});
    }
  }
  return group;
}

Group solver_cases() {
  constexpr std::size_t many_bytes = std::size_t{64} << 20U;
  Group group{"Factoring and solving on one thread, ns per system",
              {"Systems", "Sheaf", "OpenBLAS", "Eigen", "Ratio", "Target", "Met"},
              {}};
  add_systems(group, 1, 32, "in cache", in_cache_bytes(), 2);
  add_systems(group, 1, 32, "64 MB", many_bytes, 2);
  add_systems(group, 33, 128, "64 MB", many_bytes, 1);
  add_systems(group, 129, max_system_side, "16 MB", many_bytes / 4);
  return group;
}

}  // namespace sheaf::bench
