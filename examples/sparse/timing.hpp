#pragma once

#include <algorithm>

#include "status_line.hpp"

namespace sparse {

double seconds_of(const auto& work) {
  const examples::Stopwatch watch;
  work();
  return watch.seconds();
}

/// Of the runs of some work, in seconds. Both are 0 until it has run.
struct RunTimes {
  double first = 0;
  double fastest = 0;

  void time(const auto& run) {
    const double seconds = seconds_of(run);
    if (first == 0) first = fastest = seconds;
    fastest = std::min(fastest, seconds);
  }
};

}  // namespace sparse
