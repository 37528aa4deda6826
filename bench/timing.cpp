#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <thread>

namespace sheaf::bench {
namespace {

constexpr std::chrono::milliseconds pause{3};

/// The seconds that this many runs take together.
double replay(const Contender& contender, int replays) {
  if (!contender.reset) {
    return seconds_of([&] {
      for (int i = 0; i < replays; ++i) contender.run();
    });
  }
  double seconds = 0;
  for (int i = 0; i < replays; ++i) {
    contender.reset();
    seconds += seconds_of(contender.run);
  }
  return seconds;
}

/// How many runs fill a sample.
int count_replays(const Contender& contender) {
  const double sample_seconds = contender.threads > 1 ? 0.040 : 0.005;
  int replays = 0;
  for (double spent = 0; spent < sample_seconds; ++replays) spent += replay(contender, 1);
  return replays;
}

double sample(const Contender& contender, int replays) {
  std::this_thread::sleep_for(pause);
  if (replays > 1) replay(contender, replays);
  return replay(contender, replays) / replays;
}

}  // namespace

double seconds_of(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> time_interleaved(const std::vector<Contender>& contenders, int rounds) {
  const std::size_t count = contenders.size();
  std::vector<int> replays(count);
  std::transform(contenders.begin(), contenders.end(), replays.begin(), count_replays);

  std::vector<std::vector<double>> samples(count);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t i = (round + turn) % count;
      samples[i].push_back(sample(contenders[i], replays[i]));
    }
  }
  std::vector<double> medians(count);
  std::transform(samples.begin(), samples.end(), medians.begin(), median);
  return medians;
}

}  // namespace sheaf::bench
