// sheaf-blocksparse: squares a sparse matrix as one batch of block gemms.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <limits>
#include <numeric>
#include <sheaf/sheaf.hpp>

#include "blocksparse/check.hpp"
#include "blocksparse/products.hpp"
#include "blocksparse/room.hpp"
#include "blocksparse/square.hpp"
#include "sparse/generate.hpp"
#include "sparse/matrix_market.hpp"
#include "sparse/program.hpp"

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
  app.add_option("--repeat", options.repeat, "How often to run the batch; the fastest run is reported")
      ->transform(sparse::positive_decimal)
      ->capture_default_str();
}

// Both sums are in long double, so that they add little error to that of their terms.
double sum(const std::vector<double>& values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

double trace(const sparse::BlockLayout& layout, const std::vector<double>& values) {
  long double total = 0;
  for (const sparse::Block& block : layout.blocks()) {
    if (block.row != block.col) continue;
    const std::int64_t size = layout.partition().size(block.row);
    for (std::int64_t i = 0; i < size; ++i) total += values[block.offset + i * size + i];
  }
  return static_cast<double>(total);
}

void run(const Options& options) {
  const sheaf::DataType type = options.dtype == "f32" ? sheaf::DataType::f32 : sheaf::DataType::f64;
  const sparse::SparseMatrix matrix =
      options.path ? sparse::read_matrix_market(*options.path) : sparse::generate(generated_size, options.blocks);
  require_finite(matrix, type);
  const sparse::BlockLayout input(sparse::BlockPartition(matrix.size(), options.blocks), matrix);
  require_room(matrix, input, sparse::physical_memory());
  const Products products = list_products(input);

  const sheaf::Backend backend = sheaf::load_backend();
  const Square result = square(backend, type, input, input.pack(matrix), products, options.repeat);
  const Coverage coverage = check_square(matrix, type, products.output, result.values);

  sparse::print_matrix(options, matrix);
  print("input blocks", input.blocks().size());
  print("dtype", options.dtype);
  sparse::print_backend(backend);
  print("gemms", products.a.size());
  print("output blocks", products.output.blocks().size());
  print("runs", options.repeat);
  sparse::print_time("prepare time", result.prepare_seconds);
  sparse::print_time("one use time", result.prepare_seconds + result.runs.first);
  sparse::print_time("time", result.runs.fastest);
  print("GFLOP/s", fmt::format("{:.2f}", products.flops == 0 ? 0 : products.flops / result.runs.fastest / 1e9));
  print("checked rows", fmt::format("{} of {}", coverage.checked, coverage.rows));
  print("check", "passed");
  print("sum", sum(result.values));
  print("trace", trace(products.output, result.values));
}

}  // namespace
}  // namespace blocksparse

int main(int argc, char** argv) {
  return sparse::run_program("sheaf-blocksparse",
                             "Squares a sparse matrix as one batch of block gemms, and checks the result.",
                             blocksparse::describe, blocksparse::run, argc, argv);
}
