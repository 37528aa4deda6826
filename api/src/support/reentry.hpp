// Keeps a program's own function from waiting for the run that it is a part of.
//
// The rule covers every backend, not only the function's own: two backends whose functions wait for each other would
// deadlock too, and neither thread could tell.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

/// What the functions of a plan have dropped, but whose destructor may wait. Thread-safe.
class Leftovers {
 public:
  void add(std::shared_ptr<void> object);
  /// Call it after a run, with no lock held.
  void release() noexcept;

 private:
  ForkAwareMutex mutex_;
  std::vector<std::shared_ptr<void>> objects_;
};

/// Says, while it lives, that this thread is running an item of the op.
class InHostFunction {
 public:
  InHostFunction(const std::string& op, Leftovers& leftovers) noexcept;
  InHostFunction(const InHostFunction&) = delete;
  InHostFunction& operator=(const InHostFunction&) = delete;
  ~InHostFunction();

  /// Null if this thread is in no such function.
  [[nodiscard]] static const InHostFunction* current() noexcept;

  [[nodiscard]] const std::string& op() const { return op_; }
  [[nodiscard]] Leftovers& leftovers() const { return leftovers_; }

 private:
  const std::string& op_;
  Leftovers& leftovers_;
  const InHostFunction* outer_;  // a function that shares out work may be given another item while it waits
};

/// Throws if this thread is in a host function. It comes before any lock or call that may wait for a run.
void refuse_reentry();

/// A mutex whose holder may wait for a run.
class NoReentryMutex {
 public:
  void lock() {
    refuse_reentry();
    mutex_.lock();
  }
  bool lock_unless_lost() noexcept { return mutex_.lock_unless_lost(); }
  bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  ForkAwareMutex mutex_;
};

/// Like std::make_shared, for an object whose destructor may wait for a run. If a host function drops it last, it is
/// destroyed after that function's run.
template <class T, class... Args>
std::shared_ptr<T> make_shared_outliving_runs(Args&&... args) {
  const auto destroy = [](T* object) {
    std::unique_ptr<T> owned(object);
    if (const InHostFunction* inside = InHostFunction::current()) inside->leftovers().add(std::move(owned));
  };
  return {new T(std::forward<Args>(args)...), destroy};
}

}  // namespace sheaf::detail
