// sheaf-purify: the projector onto the lowest states of a symmetric or Hermitian matrix, alone or under mpirun.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <complex>
#include <optional>
#include <sheaf/sheaf.hpp>

#include "purify/hamiltonian.hpp"
#include "purify/purification.hpp"
#include "purify/ranks.hpp"
#include "sparse/program.hpp"
#include "status_line.hpp"

namespace purify {
namespace {

using sparse::print;

constexpr std::int64_t generated_size = 4600;

struct Options : sparse::MatrixOptions {
  std::optional<std::int64_t> occupied;
  double filter = 1e-8;
  std::optional<double> tolerance;
  std::optional<std::string> output;
};

void describe(CLI::App& app, Options& options) {
  sparse::describe(app, options);
  app.add_option("--occupied", options.occupied, "The number of states; by default half of the rows, rounded up")
      ->transform(sparse::decimal);
  app.add_option("--filter", options.filter, "Blocks with a smaller norm are dropped")->capture_default_str();
  app.add_option("--tolerance", options.tolerance,
                 "The largest |P P - P| to accept; by default it goes on while that falls");
  sparse::add_path(app, "--output", options.output, "A Matrix Market file for P, which is written only on success");
  app.callback([&options] {
    const auto is_fraction = [](double number) { return number > 0 && number < 1; };
    if (options.filter != 0 && !is_fraction(options.filter))
      throw CLI::ValidationError("--filter", "it must be from 0 to below 1");
    if (options.tolerance && !is_fraction(*options.tolerance))
      throw CLI::ValidationError("--tolerance", "it must be above 0 and below 1");
    if (options.output == "-") throw CLI::ValidationError("--output", "standard output has the report; name a file");
  });
}

std::int64_t occupied_of(const Options& options, std::int64_t size) {
  const std::int64_t occupied = options.occupied.value_or((size + 1) / 2);
  if (occupied >= 1 && occupied <= size) return occupied;
  if (size == 0) throw std::runtime_error("the matrix has no rows, and so no states");
  throw std::runtime_error(fmt::format("--occupied is {}, but must be from 1 to the matrix's {} rows", occupied, size));
}

sheaf::BlockSparse hamiltonian(const sheaf::Grid& grid, const Options& options) {
  if (!options.path)
    return generate_hamiltonian(grid, generated_size, occupied_of(options, generated_size), options.blocks);
  return sheaf::read_matrix_market(grid, *options.path,
                                   {.row_blocks = options.blocks, .needs = {.square = true, .finite = true}});
}

void run_on(const sheaf::Grid& grid, const Options& options) {
  const bool speaks = grid.rank() == 0;
  if (options.output && speaks) sparse::require_writable(*options.output, {options.path});
  const sheaf::BlockSparse h = hamiltonian(grid, options);
  const Goal goal{occupied_of(options, h.rows()), options.filter, options.tolerance};
  require_hermitian(h);

  const examples::Stopwatch watch;
  const Projector p = [&] {
    examples::StatusLine status;
    return purify(h, goal, [&](const Projector& x) {
      if (speaks) status.show(fmt::format("iteration {}: trace {:.6f}, error {:.2e}", x.iterations, x.trace, x.error));
    });
  }();
  const double seconds = watch.seconds();
  const double flops = grid.sum(p.flops);
  const double filling = p.matrix.filling();
  const double energy = h.inner<std::complex<double>>(p.matrix).real();
  if (options.output) sheaf::write_matrix_market(p.matrix, *options.output);
  if (!speaks) return;

  sparse::print_matrix(options, h.rows());
  print("occupied", goal.occupied);
  print("filter", goal.filter);
  sparse::print_backend(grid.backend());
  print("ranks", grid.size());
  print("grid", fmt::format("{} x {}", grid.rows(), grid.cols()));
  print("iterations", p.iterations);
  print("trace", p.trace);
  print("idempotency error", fmt::format("{:.3g}", p.error));
  print("distance bound", fmt::format("{:.2g}", p.distance));
  print("energy", energy);
  print("filling", fmt::format("{:.4g}", filling));
  print("GFLOP/s", fmt::format("{:.2f}", flops / seconds / 1e9));
  sparse::print_time("time", seconds);
}

void run(const Options& options) {
  const sheaf::Grid grid = open_grid();
  grid.together([&] { run_on(grid, options); });
}

}  // namespace
}  // namespace purify

int main(int argc, char** argv) {
  const purify::Ranks ranks;
  return sparse::run_program("sheaf-purify",
                             "Finds the projector onto the lowest states of a symmetric or Hermitian matrix.",
                             purify::describe, purify::run, argc, argv, ranks.is_first());
}
