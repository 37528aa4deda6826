#include "systems.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace sheaf::bench::cuda {
namespace {

/// The eigenvalues of a drawn symmetric matrix with a side of 128 reach about half of this.
constexpr std::int8_t diagonal = 127;

/// Turns drawn elements into a matrix for that solver.
void shape_matrix(Solver solver, int size, std::int8_t* a) {
  for (int col = 0; col < size; ++col) {
    std::int8_t* column = a + col * size;
    column[col] = diagonal;
    for (int row = 0; row < col && solver != Solver::lu; ++row) {
      column[row] = solver == Solver::cholesky ? a[col + row * size] : std::int8_t{0};
    }
    if (solver == Solver::lu) std::rotate(column, column + 1, column + size);  // so that every step swaps
  }
}

void multiply_by_vector(int size, const std::int8_t* a, const std::int8_t* x, std::int16_t* b) {
  for (int col = 0; col < size; ++col) {
    for (int row = 0; row < size; ++row) b[row] += a[row + col * size] * x[col];
  }
}

}  // namespace

Systems::Systems(Backend on, const Recipe& recipe, Solver solved_by) : backend(std::move(on)), solver(solved_by) {
  std::mt19937 random(1);
  std::uniform_int_distribution side(recipe.least, recipe.most);
  std::int64_t a_end = 0;
  std::int64_t b_end = 0;
  for (int i = 0; i < recipe.count; ++i) {
    const int size = side(random);
    places.push_back({size, append_matrix(a_end, size * size), std::exchange(b_end, b_end + size)});
  }
  Inputs matrices = random_inputs(a_end, 1);
  solutions_ = random_inputs(b_end, 2);
  Results sides(b_end);
  for (const auto& [size, matrix, vector] : places) {
    shape_matrix(solver, size, &matrices[matrix]);
    multiply_by_vector(size, &matrices[matrix], &solutions_[vector], &sides[vector]);
  }
  a = backend.allocate(recipe.type, a_end);
  b = backend.allocate(recipe.type, b_end);
  const DataBuffer first_a = backend.upload(matrices);
  const DataBuffer first_b = backend.upload(sides);
  Batch copies;
  copies.add(Copy{first_a.vector(a_end), a.vector(a_end)});
  copies.add(Copy{first_b.vector(b_end), b.vector(b_end)});
  restore_ = backend.executor().prepare(copies);
}

Batch Systems::batch() const {
  std::vector<int> sizes;
  std::vector<std::int64_t> offsets;
  for (const Place& place : places) {
    sizes.push_back(place.size);
    offsets.push_back(place.matrix);
  }
  const Matrices matrices =
      a.matrices({.rows = sizes, .cols = sizes, .offsets = offsets, .layout = Layout::column_major});
  const Matrices sides = b.matrices({.rows = sizes});
  Batch batch;
  if (solver == Solver::cholesky) {
    batch.add(each::Cholesky{.a = matrices});
    batch.add(each::CholeskySolve{.factor = matrices, .b = sides});
  } else if (solver == Solver::lu) {
    const Matrices pivots = backend.matrices(DataType::i32, {.rows = sizes});
    batch.add(each::Lu{.a = matrices, .pivots = pivots});
    batch.add(each::LuSolve{.factors = matrices, .pivots = pivots, .b = sides});
  } else {
    batch.add(each::TriangularSolve{.a = matrices, .b = sides});
  }
  return batch;
}

void Systems::restore() const { restore_.run(); }

void Systems::check_solutions(const std::string& writer) const {
  check_within(b.type() == DataType::f32 ? 1e-4 : 1e-12, b, {solutions_.begin(), solutions_.end()}, writer);
}

}  // namespace sheaf::bench::cuda
