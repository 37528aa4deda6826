// The backends that run host functions, and ops for the tests to give them.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "checks.hpp"

namespace sheaf::test {

inline Backend cpu_host() { return load_backend("cpu"); }

/// Runs its items only when someone waits, and out of order.
inline Backend deferred_host() { return load_backend("deferred", {.extra = {{"host_addressable", ""}}}); }

inline std::vector<Backend> hosts() { return {cpu_host(), deferred_host()}; }

inline void do_nothing(const HostItem& /*item*/) {}

/// y = factor * x + shift.
inline HostOp affine_op(bool in_place = false) {
  return register_op({.name = "test.affine",
                      .operands = {reads<float>("x"), writes<float>("y")},
                      .integers = {"shift"},
                      .reals = {"factor"},
                      .in_place = in_place},
                     [](const HostItem& item) {
                       const auto x = item.input<float>("x");
                       const auto y = item.output<float>("y");
                       for (std::int64_t i = 0; i < y.size(); ++i) {
                         y[i] = static_cast<float>(item.real(0) * x[i] + static_cast<double>(item.integer("shift")));
                       }
                     });
}

inline Batch batch_with(const HostOp& op, const HostArguments& arguments, int copies = 1) {
  Batch batch;
  for (int i = 0; i < copies; ++i) batch.add(op, arguments);
  return batch;
}

/// Holds each of two threads until the other has come.
class Meeting {
 public:
  /// False if the other never came.
  bool attend() {
    ++arrived_;
    const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (arrived_ < 2 && std::chrono::steady_clock::now() < end) std::this_thread::yield();
    return arrived_ >= 2;
  }

 private:
  std::atomic<int> arrived_ = 0;
};

/// False, with the reason in the log, if the CPU backend has one thread.
inline bool has_workers() {
  const bool alone = cpu_host().property("threads") == "1";
  if (alone) MESSAGE("skipped: the CPU backend has one thread");
  return !alone;
}

}  // namespace sheaf::test
