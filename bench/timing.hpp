// Interleaved timing. The speed of a shared machine drifts, so only times from one call compare well.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sheaf::bench {

/// One way to do a piece of work.
struct Contender {
  std::string library;
  std::string form;  ///< Tells a library's contenders apart.
  std::function<void()> run;
  int threads = 1;
  std::function<void()> reset{};  ///< For work in place: restores the operands before each run, untimed.
};

[[nodiscard]] double seconds_of(const std::function<void()>& run);

[[nodiscard]] double median(std::vector<double> values);

/// Each contender's median seconds per run. A round takes one sample of each, and starts one further down the list.
///
/// A sample begins with a pause, in which the last contender's workers stop spinning. The run is then repeated for 5 ms
/// untimed, to fill the caches, and for as long again timed; a longer run is timed once. With threads it is 40 ms,
/// because a woken worker can take several milliseconds to get a core of its own.
[[nodiscard]] std::vector<double> time_interleaved(const std::vector<Contender>& contenders, int rounds);

}  // namespace sheaf::bench
