// Lets compare.py run Sheaf's ops on PyTorch's own tensors, in one process.
#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <utility>

#include "sheaf/sheaf.hpp"

namespace {

/// A packed matrix, or with the type 0 an absent one.
struct Tensor {
  std::uint64_t address;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t type;
};

sheaf::DataBuffer adopt(const sheaf::Backend& backend, const Tensor& tensor) {
  if (tensor.type == 0) return {};
  return backend.adopt(static_cast<sheaf::DataType>(tensor.type), tensor.address, tensor.rows * tensor.cols, true);
}

sheaf::Vector all_of(const sheaf::DataBuffer& buffer) {
  return buffer ? buffer.vector(buffer.length()) : sheaf::Vector();
}

template <class Op>
sheaf::Plan prepare(const sheaf::Backend& backend, const Tensor* tensors, sheaf::BagMode mode) {
  const sheaf::DataBuffer table = adopt(backend, tensors[0]);
  const sheaf::DataBuffer indices = adopt(backend, tensors[1]);
  const sheaf::DataBuffer offsets = adopt(backend, tensors[2]);
  const sheaf::DataBuffer pooled = adopt(backend, tensors[3]);
  const sheaf::DataBuffer weights = adopt(backend, tensors[4]);
  sheaf::Batch batch;
  batch.add(Op{table.matrix(tensors[0].rows, tensors[0].cols), all_of(indices), all_of(offsets),
               pooled.matrix(tensors[3].rows, tensors[3].cols), mode, all_of(weights)});
  return backend.executor().prepare(batch);
}

/// A GPU backend works in the default stream, as PyTorch does, so each sees what the other has written.
const sheaf::Backend& backend_for(const std::string& name, int threads) {
  static std::map<std::pair<std::string, int>, sheaf::Backend> opened;
  sheaf::Backend& backend = opened[{name, threads}];
  if (backend) return backend;
  backend = name == "cpu" ? sheaf::load_backend(name, {.threads = threads})
                          : sheaf::load_backend(name, {.extra = {{"stream", "0"}}});
  return backend;
}

}  // namespace

/// Builds, validates and runs a batch of one item, whose five operands are `tensors`. False, with the cause on stderr,
/// if that fails.
extern "C" [[gnu::visibility("default")]] bool run_item(const char* backend_name, bool scatter, const Tensor* tensors,
                                                        int mode, int threads) {
  try {
    const sheaf::Backend& backend = backend_for(backend_name, threads);
    const auto prepare_item = scatter ? prepare<sheaf::ScatterAdd> : prepare<sheaf::EmbeddingBag>;
    prepare_item(backend, tensors, static_cast<sheaf::BagMode>(mode)).run();
    return true;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return false;
  }
}
