// Calling a function on several threads at once.
#pragma once

#include <array>
#include <functional>
#include <future>
#include <latch>

namespace sheaf::check {

inline constexpr int thread_count = 4;

/// Starts the calls together, and throws what any of them threw.
inline void on_each_thread(const std::function<void(int)>& call) {
  std::latch start(thread_count);
  std::array<std::future<void>, thread_count> calls;
  for (int thread = 0; thread < thread_count; ++thread) {
    calls.at(thread) = std::async(std::launch::async, [&, thread] {
      start.arrive_and_wait();
      call(thread);
    });
  }
  for (std::future<void>& each : calls) each.get();
}

}  // namespace sheaf::check
