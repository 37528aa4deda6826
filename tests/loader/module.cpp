// A module that uses Sheaf, and still has handles and unfinished work when it is unloaded.
#include <vector>

#include "sheaf/sheaf.hpp"

namespace {

sheaf::DataBuffer product;
sheaf::Event unfinished;

}  // namespace

/// An element of the square of a matrix of ones, which is large enough to need every thread.
extern "C" [[gnu::visibility("default")]] int square_ones(int side) {
  const sheaf::Backend backend = sheaf::load_backend();
  const sheaf::DataBuffer ones = backend.upload(std::vector<float>(side * side, 1));
  product = backend.zeros(sheaf::DataType::f32, side * side);
  sheaf::Batch batch;
  batch.add(sheaf::Gemm{ones.matrix(side, side), ones.matrix(side, side), product.matrix(side, side)});
  backend.executor().run(batch);
  const int element = product.get<int>(side);
  unfinished = backend.executor().submit(batch);
  return element;
}
