#include "systems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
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
  const DataBuffer all_pivots = backend.allocate(DataType::i32, b.length());
  Batch batch;
  for (const auto& [size, matrix_offset, vector_offset] : places) {
    const Matrix matrix = a.matrix(size, size, matrix_offset).transposed();
    const Vector side = b.vector(size, vector_offset);
    const Vector pivots = all_pivots.vector(size, vector_offset);
    if (solver == Solver::cholesky) {
      batch.add(Cholesky{matrix});
      batch.add(CholeskySolve{matrix, side});
    } else if (solver == Solver::lu) {
      batch.add(Lu{matrix, pivots});
      batch.add(LuSolve{matrix, pivots, side});
    } else {
      batch.add(TriangularSolve{matrix, side});
    }
  }
  return batch;
}

void Systems::restore() const { restore_.run(); }

void Systems::check_solutions(const std::string& writer) const {
  const double tolerance = b.type() == DataType::f32 ? 1e-4 : 1e-12;
  const std::vector<double> found = b.cast(DataType::f64).to_vector<double>();
  const auto [wrong, right] =
      std::ranges::mismatch(found, solutions_, [=](double x, double y) { return std::abs(x - y) <= tolerance; });
  if (wrong == found.end()) return;
  throw std::runtime_error(
      fmt::format("{} gives {} for unknown {}, which is {}", writer, *wrong, wrong - found.begin(), int{*right}));
}

}  // namespace sheaf::bench::cuda
