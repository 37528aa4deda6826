// The work of a solver case: linear systems on the device, each with one right-hand side and a known solution.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/backend.hpp"
#include "values.hpp"

namespace sheaf::bench::cuda {

/// `triangular` solves with the lower triangle as it is. The others factor first.
enum class Solver : std::uint8_t { cholesky, lu, triangular };

/// Well-conditioned, packed, column-major matrices with sides up to 128.
class Systems {
 public:
  struct Place {
    int size;
    std::int64_t matrix;  ///< Its offset in `a`.
    std::int64_t vector;  ///< Its offset in `b`.
  };

  Systems(Backend on, const Recipe& recipe, Solver solved_by);

  /// What a Sheaf program builds.
  [[nodiscard]] Batch batch() const;

  /// Gives `a` and `b` their first values again, and waits.
  void restore() const;

  /// Throws, blaming `writer`, unless `b` holds the solutions, within rounding error.
  void check_solutions(const std::string& writer) const;

  Backend backend;
  Solver solver;
  std::vector<Place> places;
  DataBuffer a, b;

 private:
  Inputs solutions_;
  Plan restore_;
};

}  // namespace sheaf::bench::cuda
