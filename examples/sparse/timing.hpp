#pragma once

#include <algorithm>
#include <chrono>

namespace sparse {

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Of the runs of one plan, in seconds. Both are 0 until it has run.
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
