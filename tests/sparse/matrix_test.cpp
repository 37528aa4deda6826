// Making a BlockSparse, reading it, and all its arithmetic but products.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include "sparse/model.hpp"

namespace sheaf::test {
namespace {

const Ints& ragged() {
  static const Ints sizes{3, 1, 0, 5, 2, 2, 7, 1, 4};
  return sizes;
}

/// Only the last rank gives them.
BlockSparse diagonal_of(const Grid& grid, const Doubles& values) {
  const Ints sizes(values.size(), 1);
  Ints places(grid.rank() + 1 == grid.size() ? values.size() : 0);
  std::iota(places.begin(), places.end(), 0);
  return BlockSparse::from_entries(grid, {sizes, sizes}, places, places, std::span(values).first(places.size()));
}

TEST_CASE("entries come in any order from any rank, and duplicates add") {
  on_each_grid([](const Grid& grid) {
    const BlockSparse x = BlockSparse::from_entries(grid, {Ints{1, 0, 2}, Ints{2, 2}}, Ints{2, 0, 2, 1},
                                                    Ints{3, 1, 3, 0}, Floats{1, 2, 4, 0});
    const auto times = static_cast<double>(grid.size());
    CHECK(x.type() == DataType::f32);
    CHECK(x.block_count() == 3);
    CHECK(x.filling() == 10.0 / 12);
    CHECK(x.to_dense().to_vector<double>() == Doubles{0, 2 * times, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5 * times});
    CHECK(x.block(2, 1).to_vector<double>() == Doubles{0, 0, 0, 5 * times});
    CHECK(x.block(0, 1).to_vector<double>() == Doubles{0, 0});
    CHECK(x.block(1, 1).length() == 0);
    CHECK(grid.sum(static_cast<double>(x.entries().values.size())) == 2);
  });
}

TEST_CASE("a matrix survives its entries, its transpose and a copy, in each type") {
  on_each_grid([](const Grid& grid) {
    for (const DataType type : real_types) {
      const SparseModel model(ragged(), {2, 6, 0, 1, 3}, 0.5, 1);
      const BlockSparse x = model.on(grid, type);
      check_same(x, model);
      check_same(x.transposed(), model.transposed());
      const BlockSparse again = BlockSparse::from_entries(grid, type, {x.row_blocks(), x.col_blocks()}, x.entries());
      CHECK(again.to_dense().to_vector<double>() == model.dense);
      const BlockSparse copy = x.dup();
      x.scale(0);
      check_same(copy, model);
    }
  });
}

TEST_CASE("blocks in one place add, in any strides") {
  on_each_grid([](const Grid& grid) {
    const Matrices blocks = grid.backend().upload(Doubles{1, 2, 3, 4}).matrices({.rows = 2, .cols = 2, .count = 1});
    const Ints sizes{2, 2};
    const BlockSparse x = BlockSparse::from_blocks(grid, {sizes, sizes}, Ints{1, 0, 1}, Ints{0, 0, 0},
                                                   blocks.transposed().select({0, 0, 0}));
    const auto n = static_cast<double>(grid.size());
    CHECK(x.block_count() == 2);
    CHECK(x.block(0, 0).to_vector<double>() == Doubles{n, 3 * n, 2 * n, 4 * n});
    CHECK(x.block(1, 0).to_vector<double>() == Doubles{2 * n, 6 * n, 4 * n, 8 * n});
  });
}

TEST_CASE("a pattern over a buffer reads and writes that buffer") {
  on_each_grid([](const Grid& grid) {
    const Ints sizes{2, 1};
    const BlockSparse one = BlockSparse::identity(grid, DataType::f64, sizes);
    const DataBuffer values = grid.backend().upload(Doubles{9, 5, 6, 1, 2, 3, 4});
    Ints rows, cols, offsets;  // NOLINT(readability-isolate-declaration)
    for (const auto [row, col, offset] : {std::array{1, 0, 1}, {0, 0, 3}}) {
      if (one.owner(row, col) != grid.rank()) continue;
      rows.push_back(row), cols.push_back(col), offsets.push_back(offset);
    }
    const BlockSparse x =
        BlockSparse::from_pattern(grid, {sizes, sizes}, rows, cols, values, {offsets, Layout::column_major});
    CHECK(x.to_dense().to_vector<double>() == Doubles{1, 3, 0, 2, 4, 0, 5, 6, 0});
    CHECK(x.gershgorin_norm() == 11);
    multiply_into(x, x, x, {.retain_sparsity = true});
    CHECK(x.to_dense().to_vector<double>() == Doubles{8, 18, 0, 12, 26, 0, 22, 45, 0});
    CHECK(values.get<double>(0) == 9);
    CHECK(values.get<double>(4) == (x.owner(0, 0) == grid.rank() ? 12 : 2));
    x.add_to_diagonal(1);
    CHECK(x.to_dense().to_vector<double>() == Doubles{9, 18, 0, 12, 27, 0, 22, 45, 1});
  });
}

TEST_CASE("sums, the diagonal and the norms match the model") {
  on_each_grid([](const Grid& grid) {
    for (const DataType type : real_types) {
      SparseModel a(ragged(), ragged(), 0.4, 2);
      const SparseModel b(ragged(), ragged(), 0.4, 3);
      const BlockSparse x = a.on(grid, type);
      const BlockSparse y = b.on(grid, type);
      CHECK(x.dot(y) == std::inner_product(a.dense.begin(), a.dense.end(), b.dense.begin(), 0.0));
      CHECK(x.frobenius_norm() == doctest::Approx(std::sqrt(x.dot(x))));

      double trace = 0;
      double widest = 0;
      for (int i = 0; i < a.rows(); ++i) {
        trace += a.at(i, i);
        double row = 0;
        for (int j = 0; j < a.cols(); ++j) row += std::abs(a.at(i, j));
        widest = std::max(widest, row);
      }
      CHECK(x.trace() == trace);
      CHECK(x.gershgorin_norm() == widest);

      Doubles diagonal;
      for (int i = 0; i < std::ssize(ragged()); ++i)
        a.for_each_in(i, i, [&](int row, int col) { diagonal.push_back(a.at(row, col)); });
      CHECK(x.diagonal_blocks().buffer().to_vector<double>() == diagonal);

      const BlockSparse sum = add(x, y, {.alpha = 3, .beta = -2});
      sum.scale(2);
      sum.add_to_diagonal(0.5);
      for (std::size_t i = 0; i < a.dense.size(); ++i)
        a.dense[i] = 6 * a.dense[i] - 4 * b.dense[i] + (i % (a.cols() + 1) == 0 ? 0.5 : 0);
      a.stored.insert(b.stored.begin(), b.stored.end());
      for (int i = 0; i < std::ssize(ragged()); ++i) a.stored.emplace(i, i);
      check_same(sum, a);
    }
  });
}

TEST_CASE("sums over blocks are exact, and norms neither overflow nor underflow") {
  on_each_grid([](const Grid& grid) {
    CHECK(diagonal_of(grid, {1e308, 1, 1e308, -1e308, 5e-324, -1e308, -1}).trace() == 5e-324);
    CHECK(diagonal_of(grid, {-0x1p53, -1, -1, 0.25}).trace() == -0x1p53 - 2);
    CHECK(diagonal_of(grid, {1e308, 1e308}).trace() == infinity);
    CHECK(diagonal_of(grid, {1, -infinity}).trace() == -infinity);
    CHECK(std::isnan(diagonal_of(grid, {infinity, 1, -infinity}).trace()));
    for (const double unit : {0x1p1000, 0x1p-1000}) {
      CHECK(diagonal_of(grid, {3 * unit, 0, -4 * unit}).frobenius_norm() == 5 * unit);
      CHECK(diagonal_of(grid, {3 * unit, 0, -4 * unit}).gershgorin_norm() == 4 * unit);
    }
    CHECK(std::isnan(diagonal_of(grid, {1, std::nan(""), 2}).frobenius_norm()));
    CHECK(std::isnan(diagonal_of(grid, {1, std::nan(""), 2}).gershgorin_norm()));
  });
}

TEST_CASE("a filter drops small blocks, and never one with a NaN") {
  on_each_grid([](const Grid& grid) {
    const BlockSparse x = diagonal_of(grid, {1e-9, std::nan(""), -2, 0, 1e-8});
    const BlockSparse same = x;  // NOLINT(performance-unnecessary-copy-initialization)
    x.filter(0);
    CHECK(x.block_count() == 5);
    x.filter(1e-8);
    CHECK(same.block_count() == 3);
    CHECK(x.block(2, 2).get<double>(0) == -2);
    const BlockSparse square = multiply(x, x, {.filter = infinity});
    CHECK(square.block_count() == 1);
    CHECK(std::isnan(square.block(1, 1).get<double>(0)));
    CHECK(add(x, x, {.alpha = 0, .beta = 0}).frobenius_norm() == 0);
  });
}

TEST_CASE("a matrix may have no rows") {
  on_each_grid([](const Grid& grid) {
    const BlockSparse none = BlockSparse::identity(grid, DataType::f32, Ints{});
    const BlockSparse wide = BlockSparse::zeros(grid, DataType::f32, {Ints{}, Ints{2, 3}});
    CHECK(Doubles{none.trace(), none.frobenius_norm(), none.gershgorin_norm(), none.filling()} == Doubles(4, 0));
    CHECK(multiply(none, wide, {.filter = 1}).cols() == 5);
    CHECK(multiply(wide, wide, {.transpose_a = true}).to_dense().to_vector<double>() == Doubles(25, 0));
  });
}

TEST_CASE("a complex matrix is stored") {
  using Complex = std::complex<double>;
  on_each_grid([](const Grid& grid) {
    const Ints sizes{1, 1};
    const std::vector<std::complex<float>> values{{1, 2}};
    const BlockSparse x = BlockSparse::from_entries(grid, {sizes, sizes}, Ints{0}, Ints{1}, values).transposed();
    CHECK(x.block(1, 0).get<Complex>(0) == Complex(grid.size(), 2 * grid.size()));
    CHECK(BlockSparse::identity(grid, DataType::complex128, sizes).block(1, 1).get<Complex>(0) == Complex(1));
  });
}

TEST_CASE("each rank gets about its share of a band") {
  on_each_grid([](const Grid& grid) {
    const std::vector sizes = repeat_blocks({13, 5, 5}, 4600);
    const BlockSparse x = BlockSparse::zeros(grid, DataType::f64, {sizes, sizes});
    Doubles elements(grid.size());
    for (int i = 0; i < std::ssize(sizes); ++i) {
      for (int j = std::max(0, i - 8); j <= i; ++j) elements[x.owner(i, j)] += sizes[i] * sizes[j];
    }
    CHECK(std::ranges::max(elements) < 1.15 * std::ranges::min(elements));
  });
}

TEST_CASE("block sizes repeat in order, and the last is cut short") {
  CHECK(repeat_blocks({13, 5, 5}, 43) == Ints{13, 5, 5, 13, 5, 2});
  CHECK(repeat_blocks({2, most, 3}, 7) == Ints{2, 5});
  CHECK(repeat_blocks({4}, 0).empty());
  check_error(ErrorCode::invalid_argument, {"no block sizes"}, [] { (void)repeat_blocks({}, 1); });
  check_error(ErrorCode::invalid_argument, {"size 0"}, [] { (void)repeat_blocks({20, 0}, 10); });
  check_error(ErrorCode::out_of_range, {"1073741824"}, [] { (void)repeat_blocks({1}, most); });
}

}  // namespace
}  // namespace sheaf::test
