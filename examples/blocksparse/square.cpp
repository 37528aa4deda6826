#include "blocksparse/square.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "sparse/timing.hpp"

namespace blocksparse {
namespace {

using sparse::seconds_of;

sheaf::Batch make_batch(const Products& products, const sheaf::DataBuffer& input, const sheaf::DataBuffer& output) {
  sheaf::Batch batch;
  batch.reserve(products.m.size());

  const auto add = [&](std::size_t first, std::size_t end, double beta) {
    const auto part = [&](const auto& array) { return std::span(array).subspan(first, end - first); };
    batch.add(sheaf::Gemms{.a = input,
                           .b = input,
                           .c = output,
                           .m = part(products.m),
                           .n = part(products.n),
                           .k = part(products.k),
                           .a_offsets = part(products.a_offsets),
                           .b_offsets = part(products.b_offsets),
                           .c_offsets = part(products.c_offsets),
                           .beta = beta});
  };

  // A chain's first gemm overwrites its block, so that a replay needs no clearing. The others add to it. Sheaf keeps
  // each chain in order, and runs the chains side by side.
  std::size_t first = 0;
  for (const std::size_t end : products.chain_ends) {
    add(first, first + 1, 0);
    add(first + 1, end, 1);
    first = end;
  }
  return batch;
}

}  // namespace

Square square(const sheaf::Backend& backend, sheaf::DataType type, const std::vector<double>& values,
              const Products& products, int runs) {
  const sheaf::DataBuffer input = type == sheaf::DataType::f32
                                      ? backend.upload(std::vector<float>(values.begin(), values.end()))
                                      : backend.upload(values);
  // Zeros are not needed, but writing them keeps page faults out of the first run's time.
  const sheaf::DataBuffer output = backend.zeros(type, products.output.length());

  sheaf::Plan plan;
  const double prepare = seconds_of([&] { plan = backend.executor().prepare(make_batch(products, input, output)); });

  double fastest = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) fastest = std::min(fastest, seconds_of([&] { plan.run(); }));

  return {.values = output.to_vector<double>(), .prepare_seconds = prepare, .run_seconds = fastest};
}

}  // namespace blocksparse
