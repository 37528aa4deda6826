// Algorithms that are written once, for one thread and for the threads of a GPU.
//
// They take a team. All of its threads make each call and take each branch, share the loops by their ranks, and call
// `sync` between a write and another thread's read. The CUDA plugin's Team has the same members as Alone.
#pragma once

#include <cstdint>

#include "sheaf/plugin/complex.hpp"

namespace sheaf::plugin {

/// The team of one thread.
struct Alone {
  static constexpr bool is_alone = true;

  static constexpr int rank() { return 0; }
  static constexpr int size() { return 1; }
  static constexpr void sync() {}

  /// This thread's part of the team, if that is split to do so many jobs side by side.
  static constexpr Alone crew_for(int /*jobs*/) { return {}; }

  // Each of these combines one real number from every thread.
  static constexpr auto sum(auto value) { return value; }
  static constexpr auto least(auto value) { return value; }
  static constexpr bool any(bool vote) { return vote; }
};

template <class Team, class T>
SHEAF_KERNEL_CODE T sum_over(const Team& team, T value) {
  if constexpr (is_complex_number<T>) {
    return {team.sum(value.re), team.sum(value.im)};
  } else {
    return team.sum(value);
  }
}

/// Calls `visit(i, j)` once for each element, on one of the team's threads. j changes fastest.
template <class Team, class Index, class Visit>
SHEAF_KERNEL_CODE void share_elements(const Team& team, Index rows, Index cols, Visit visit) {
  if (rows <= 0 || cols <= 0) return;
  if constexpr (Team::is_alone) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) visit(i, j);
    }
  } else {
    const int width = cols < team.size() ? static_cast<int>(cols) : team.size();
    const int height = team.size() / width;
    const int first_row = team.rank() / width;
    for (Index i = first_row; i < rows && first_row < height; i += height) {
      for (Index j = team.rank() % width; j < cols; j += width) visit(i, j);
    }
  }
}

}  // namespace sheaf::plugin
