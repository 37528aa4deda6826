// Block-sparse matrices, and their grids.
#include <functional>
#include <mutex>
#include <shared_mutex>

#include "bindings.hpp"

namespace sheaf::python {
namespace {

using Sparse = Held<BlockSparse>;
using Complex = std::complex<double>;
using Indices = Column<std::int64_t>;

/// Threads may share a matrix only while none changes it, and without the GIL nothing else would see to that.
std::shared_mutex sparse_mutex;

template <template <class> class Lock>
struct Locked {
  WithoutGil released;  // first, so that nobody waits for the one while holding the other
  Lock<std::shared_mutex> lock{sparse_mutex};
};

constexpr nb::call_guard<Locked<std::shared_lock>> reads;
constexpr nb::call_guard<Locked<std::unique_lock>> changes;

/// For a result that needs the GIL afterwards.
auto read_from(const BlockSparse& matrix, auto part) {
  const Locked<std::shared_lock> locked;
  return std::invoke(part, matrix);
}

template <class Value>
Sparse from_entries(const Held<Grid>& grid, const Indices& heights, const Indices& widths, const Indices& rows,
                    const Indices& cols, const Column<Value>& values) {
  return Sparse(BlockSparse::from_entries(grid, {span_of(heights), span_of(widths)}, span_of(rows), span_of(cols),
                                          span_of(values)));
}

Sparse from_blocks(const Held<Grid>& grid, const Indices& heights, const Indices& widths, const Indices& rows,
                   const Indices& cols, const Set& blocks) {
  return Sparse(
      BlockSparse::from_blocks(grid, {span_of(heights), span_of(widths)}, span_of(rows), span_of(cols), blocks));
}

Sparse identity(const Held<Grid>& grid, DataType type, const Indices& sizes) {
  return Sparse(BlockSparse::identity(grid, type, span_of(sizes)));
}

auto block_sizes_of(const Sparse& matrix) {
  auto [heights, widths] = read_from(matrix, [](const BlockSparse& x) {
    const auto copy = [](auto sizes) { return std::vector<std::int64_t>(sizes.begin(), sizes.end()); };
    return std::pair(copy(x.row_blocks()), copy(x.col_blocks()));
  });
  return std::tuple(to_numpy(std::move(heights)), to_numpy(std::move(widths)));
}

auto pattern_of(const Sparse& matrix) {
  BlockPattern pattern = read_from(matrix, &BlockSparse::pattern);
  return std::tuple(to_numpy(std::move(pattern.rows)), to_numpy(std::move(pattern.cols)));
}

auto entries_of(const Sparse& matrix) {
  Entries entries = read_from(matrix, &BlockSparse::entries);
  return std::tuple(to_numpy(std::move(entries.rows)), to_numpy(std::move(entries.cols)),
                    to_numpy(std::move(entries.values)), to_numpy(std::move(entries.imaginary)));
}

Sparse product_of(const Sparse& a, const Sparse& b, Complex alpha, double filter) {
  return Sparse(multiply(a, b, {.alpha = alpha, .filter = filter}));
}

void add_product(const Sparse& c, const Sparse& a, const Sparse& b, Complex alpha, Complex beta, double filter,
                 bool retain_sparsity) {
  multiply_into(c, a, b, {.alpha = alpha, .beta = beta, .filter = filter, .retain_sparsity = retain_sparsity});
}

void dense_product(const Sparse& a, const Held<DataBuffer>& x, const Held<DataBuffer>& y) { multiply_into(y, a, x); }

Sparse sum_of(const Sparse& a, const Sparse& b, Complex beta) { return Sparse(add(a, b, {.beta = beta})); }

/// Gives Python the handle that a method returns.
template <auto Method>
auto held_result(const Sparse& matrix) {
  return Held(std::invoke(Method, matrix.get()));
}

template <auto Method>
Set set_result(const Sparse& matrix) {
  return Set(std::invoke(Method, matrix.get()));
}

template <auto Method>
void with_number(const Sparse& matrix, Complex number) {
  std::invoke(Method, matrix.get(), number);
}

Complex inner_product(const Sparse& a, const Sparse& b) { return a.inner<Complex>(b); }

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<Held<Grid>>(module, "Grid")
      .def_static("of", [](const Held<Backend>& backend) { return Held(Grid(backend)); })
      .def_prop_ro("backend", [](const Held<Grid>& grid) { return Held(grid.backend()); })
      .def_prop_ro("rank", &Grid::rank)
      .def_prop_ro("rows", &Grid::rows)
      .def_prop_ro("cols", &Grid::cols);

  nb::class_<Sparse>(module, "BlockSparse")
      .def_static("from_entries", from_entries<float>, may_wait)
      .def_static("from_entries", from_entries<double>, may_wait)
      .def_static("from_entries", from_entries<std::complex<float>>, may_wait)
      .def_static("from_entries", from_entries<Complex>, may_wait)
      .def_static("from_blocks", from_blocks, may_wait)
      .def_static("identity", identity, may_wait)
      .def("type", &Sparse::type, reads)
      .def("block_sizes", block_sizes_of)
      .def("pattern", pattern_of)
      .def("entries", entries_of)
      .def("blocks", set_result<&BlockSparse::blocks>, reads)
      .def("diagonal_blocks", set_result<&BlockSparse::diagonal_blocks>, reads)
      .def("to_dense", held_result<&BlockSparse::to_dense>, reads)
      .def("dup", held_result<&BlockSparse::dup>, reads)
      .def("transposed", held_result<&BlockSparse::transposed>, reads)
      .def("conjugated", held_result<&BlockSparse::conjugated>, reads)
      .def("adjoint", held_result<&BlockSparse::adjoint>, reads)
      .def("block_count", &Sparse::block_count, reads)
      .def("filling", &Sparse::filling, reads)
      .def("trace", &Sparse::trace<Complex>, reads)
      .def("inner", inner_product, reads)
      .def("frobenius_norm", &Sparse::frobenius_norm, reads)
      .def("gershgorin_norm", &Sparse::gershgorin_norm, reads)
      .def("product", product_of, reads)
      .def("dense_product", dense_product, reads)
      .def("sum", sum_of, reads)
      .def("add_product", add_product, changes)
      .def("scale", with_number<&BlockSparse::scale>, changes)
      .def("add_to_diagonal", with_number<&BlockSparse::add_to_diagonal>, changes)
      .def("filter", &Sparse::filter, changes);
}

}  // namespace sheaf::python
