// sheaf-blocksparse: squares a sparse matrix as a sheaf::BlockSparse.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <sheaf/sheaf.hpp>

#include "blocksparse/check.hpp"
#include "blocksparse/squeezed.hpp"
#include "sparse/generate.hpp"
#include "sparse/program.hpp"
#include "sparse/timing.hpp"

namespace blocksparse {
namespace {

using sparse::print;

constexpr std::int64_t generated_size = 6900;

struct Options : sparse::MatrixOptions {
  std::string dtype = "f64";
  int repeat = 3;
};

void describe(CLI::App& app, Options& options) {
  sparse::describe(app, options);
  app.add_option("--dtype", options.dtype, "The element type")
      ->transform(CLI::IsMember({"f32", "f64"}, CLI::ignore_case))
      ->capture_default_str();
  app.add_option("--repeat", options.repeat, "How often to multiply; the fastest product is reported")
      ->transform(sparse::positive_decimal)
      ->capture_default_str();
}

/// In long double, so that it adds little error to that of its terms.
double sum(const sheaf::BlockSparse& matrix) {
  long double total = 0;
  matrix.read_blocks([&](const sheaf::HostBlock& block) {
    for (const double value : block.values) total += value;
  });
  return static_cast<double>(total);
}

void run(const Options& options) {
  const sheaf::DataType type = options.dtype == "f32" ? sheaf::DataType::f32 : sheaf::DataType::f64;
  const sparse::SparseMatrix matrix =
      options.path ? sparse::SparseMatrix(*options.path) : sparse::generate(generated_size, options.blocks);
  require_finite(matrix, type);
  const sparse::BlockPartition partition(matrix.size(), options.blocks);
  const sheaf::Backend backend = sheaf::load_backend();
  const Squeezed input(backend, type, matrix, partition);

  sheaf::BlockSparse square;
  sheaf::ProductStats stats;
  sparse::RunTimes runs;
  for (int run = 0; run < options.repeat; ++run) {
    square = {};
    runs.time([&] { square = sheaf::multiply(input.matrix, input.matrix, {.stats = &stats}); });
  }
  const Coverage coverage = check_square(matrix, square, input.starts);

  sparse::print_matrix(options, matrix.size(), matrix.entries().size());
  print("input blocks", input.matrix.block_count());
  print("dtype", options.dtype);
  sparse::print_backend(backend);
  print("gemms", stats.gemms);
  print("output blocks", square.block_count());
  print("runs", options.repeat);
  sparse::print_time("prepare time", stats.pattern_seconds);
  sparse::print_time("one use time", runs.first);
  sparse::print_time("time", runs.fastest);
  print("GFLOP/s", fmt::format("{:.2f}", stats.flops / runs.fastest / 1e9));
  print("checked rows", fmt::format("{} of {}", coverage.checked, coverage.rows));
  print("check", "passed");
  print("sum", sum(square));
  print("trace", square.trace());
}

}  // namespace
}  // namespace blocksparse

int main(int argc, char** argv) {
  return sparse::run_program("sheaf-blocksparse", "Squares a sparse matrix block by block, and checks the result.",
                             blocksparse::describe, blocksparse::run, argc, argv);
}
