// The ranks that the program runs on: those that mpirun started, or else one.
#pragma once

#include <sheaf/grid.hpp>

namespace purify {

/// Initialises MPI for as long as it lives, if a launcher started the process.
class Ranks {
 public:
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  [[nodiscard]] bool is_first() const { return rank_ == 0; }

 private:
  int rank_ = 0;
};

/// Collective, while a Ranks lives.
[[nodiscard]] sheaf::Grid open_grid();

}  // namespace purify
