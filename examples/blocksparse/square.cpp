#include "blocksparse/square.hpp"

namespace blocksparse {

Square square(const sheaf::Backend& backend, sheaf::DataType type, const sparse::BlockLayout& layout,
              const std::vector<double>& values, const Products& products, int runs) {
  const sheaf::DataBuffer input = type == sheaf::DataType::f32
                                      ? backend.upload(std::vector<float>(values.begin(), values.end()))
                                      : backend.upload(values);
  // Zeros are not needed, but writing them keeps page faults out of the first run's time.
  const sheaf::DataBuffer output = backend.zeros(type, products.output.length());

  Square result;
  sheaf::Plan plan;
  result.prepare_seconds = sparse::seconds_of([&] {
    const sheaf::Matrices a = input.matrices({.rows = layout.heights(), .cols = layout.widths()});
    const sheaf::Matrices c = output.matrices({.rows = products.output.heights(), .cols = products.output.widths()});
    // Sheaf makes a chain of each output block's fill and gemms, and runs the chains side by side.
    sheaf::Batch batch;
    batch.add(sheaf::each::Fill{.x = c});
    batch.add(
        sheaf::each::Gemm{.a = a.select(products.a), .b = a.select(products.b), .c = c.select(products.c), .beta = 1});
    plan = backend.executor().prepare(batch);
  });
  for (int run = 0; run < runs; ++run) result.runs.time([&] { plan.run(); });
  result.values = output.to_vector<double>();
  return result;
}

}  // namespace blocksparse
