// sheaf-cg: conjugate gradients with a block-Jacobi preconditioner.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <optional>
#include <sheaf/sheaf.hpp>
#include <utility>

#include "cg/block_jacobi.hpp"
#include "cg/solve.hpp"
#include "cg/system.hpp"
#include "cg/vector_files.hpp"
#include "sparse/program.hpp"
#include "sparse/timing.hpp"

namespace cg {
namespace {

using sparse::print;

constexpr std::int64_t generated_size = 2300;
constexpr std::int64_t default_iterations_per_row = 10;

struct Options : sparse::MatrixOptions {
  std::optional<std::string> rhs;
  std::optional<std::string> output;
  double tolerance = 1e-10;
  std::optional<std::int64_t> max_iterations;
};

void describe(CLI::App& app, Options& options) {
  sparse::describe(app, options);
  sparse::add_path(app, "--rhs", options.rhs,
                   "A .npy or Matrix Market file that holds b. Without one, b is A times ones.");
  sparse::add_path(app, "--output", options.output, "A .npy file for x, which is written only if the solver converges");
  app.add_option("--tolerance", options.tolerance, "The largest |b - A x| / |b| to accept")->capture_default_str();
  app.add_option("--max-iterations", options.max_iterations, "The default is 10 for each row of the matrix")
      ->transform(sparse::positive_decimal);
  app.callback([&options] {
    if (options.path == "-" && options.rhs == "-") {
      throw CLI::ValidationError("standard input cannot hold both the matrix and the right-hand side");
    }
    if (options.tolerance > 0 && options.tolerance < 1) return;
    throw CLI::ValidationError("--tolerance", "it must be above 0 and below 1");
  });
}

/// The right-hand side whose solution is all ones.
ShapedVector times_ones(const sparse::SparseMatrix& a) {
  std::vector<double> sums = row_sums(a);
  if (a.size() > 0 && std::ranges::count(sums, 0.0) == a.size()) {
    throw std::runtime_error(
        "the matrix is singular: each of its rows sums to 0; give --rhs a right-hand side that sums to 0 too");
  }
  return {std::move(sums), {a.size()}};
}

double distance_from_ones(const std::vector<double>& x) {
  double largest = 0;
  for (const double value : x) largest = std::max(largest, std::abs(value - 1));
  return largest;
}

void run(const Options& options) {
  if (options.output) sparse::require_writable(*options.output, {options.path, options.rhs});
  const sparse::SparseMatrix a =
      options.path ? sparse::SparseMatrix(*options.path) : generate_definite(generated_size, options.blocks);
  const sparse::BlockPartition partition(a.size(), options.blocks);
  require_solvable(a, partition);

  const sheaf::Backend backend = sheaf::load_backend();
  const ShapedVector b = options.rhs ? read_right_hand_side(backend, *options.rhs, a.size()) : times_ones(a);
  const Goal goal{options.tolerance, options.max_iterations.value_or(default_iterations_per_row * a.size())};

  const std::vector sizes = sheaf::repeat_blocks(options.blocks, a.size());
  sheaf::BlockSparse blocks;
  const double upload_seconds = sparse::seconds_of([&] {
    blocks = sheaf::BlockSparse::from_entries(backend, sheaf::DataType::f64, {sizes, sizes}, a.arrays());
  });
  std::optional<Iteration> iteration;
  const double prepare_seconds =
      sparse::seconds_of([&] { iteration.emplace(backend, blocks, factor_diagonal(blocks, partition)); });
  Solution solution;
  const double seconds = sparse::seconds_of([&] { solution = solve(*iteration, a, b.values, goal); });
  if (options.output) write_solution(backend, {solution.x, b.extents}, *options.output);

  sparse::print_matrix(options, a.size(), a.entries().size());
  print("blocks", blocks.block_count());
  print("diagonal blocks", partition.count());
  print("right-hand side", options.rhs.value_or("A times ones"));
  sparse::print_backend(backend);
  print("iterations", solution.iterations);
  print("restarts", solution.restarts);
  print("true residual", fmt::format("{:.3g}", solution.residual));
  if (!options.rhs) print("error", fmt::format("{:.3g}", distance_from_ones(solution.x)));
  sparse::print_time("setup time", upload_seconds + prepare_seconds);
  sparse::print_time("one use time", prepare_seconds + iteration->runs().first);
  sparse::print_time("replay time", iteration->runs().fastest);
  sparse::print_time("time", seconds);
}

}  // namespace
}  // namespace cg

int main(int argc, char** argv) {
  return sparse::run_program("sheaf-cg", "Solves A x = b by conjugate gradients, with a block-Jacobi preconditioner.",
                             cg::describe, cg::run, argc, argv);
}
