// Letting go of the GIL, in a way that survives a fork and the interpreter's exit.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <utility>

namespace sheaf::python {

/// Runs code that may take the GIL. Before 3.14, an exiting Python ends any other thread that tries, by unwinding its
/// stack, and that aborts the process at the first `noexcept`. Here the thread sleeps instead, as it does in 3.14.
///
/// A destructor stops the unwinding, since catching it aborts too while another exception is being handled. Inlined
/// into a `noexcept` function, that destructor might not run.
[[gnu::noinline]] void unless_exiting(auto work) {
  struct Trap {
    bool is_armed = true;
    ~Trap() {
      if (!is_armed) return;
      for (;;) pause();
    }
  } trap;
  work();
  trap.is_armed = false;
}

/// Releases the GIL, if this thread holds it. A fork waits until no other thread has one of these, so that the child
/// inherits no lock of the library's.
class WithoutGil {
 public:
  WithoutGil() noexcept {
    if (Py_IsInitialized() == 0 || PyGILState_Check() == 0) return;
    // The wait has a limit, since this thread may hold a lock that another hook of the fork needs.
    for (int idle = 0; depth == 0 && forks != own_forks && idle < 1000; idle += busy_threads == 0 ? 1 : 0) nap();
    if (depth++ == 0) ++busy_threads;
    state_ = PyEval_SaveThread();
  }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    if (state_ == nullptr) return;
    take_gil(state_);
    if (--depth == 0) --busy_threads;
  }

  static void before_fork() noexcept {
    ++forks;
    ++own_forks;
    while (busy_threads > (depth != 0 ? 1 : 0)) nap();
  }
  static void after_fork_in_parent() noexcept {
    --forks;
    --own_forks;
  }
  static void after_fork_in_child() noexcept {
    forks = own_forks = 0;
    busy_threads = depth != 0 ? 1 : 0;
  }

 private:
  static void take_gil(PyThreadState* state) noexcept {
    unless_exiting([state] { PyEval_RestoreThread(state); });
  }

  static void nap() noexcept {
    PyThreadState* state = PyEval_SaveThread();
    usleep(200);
    take_gil(state);
  }

  // The GIL guards these.
  static inline int busy_threads = 0;
  static inline int forks = 0;
  static inline thread_local int own_forks = 0;
  static inline thread_local int depth = 0;

  PyThreadState* state_ = nullptr;
};

/// For the binding of a call that can wait.
inline constexpr nanobind::call_guard<WithoutGil> may_wait;

/// A handle that Python owns. Dropping the last one can wait for a device, so that happens without the GIL.
template <class Handle>
class Held : public Handle {
 public:
  explicit Held(Handle handle) noexcept : Handle(std::move(handle)) {}
  Held(Held&& other) noexcept : Handle(static_cast<Handle&&>(other)), is_empty_(std::exchange(other.is_empty_, true)) {}
  Held& operator=(Held&&) = delete;
  ~Held() {
    if (is_empty_) return;
    const WithoutGil released;
    static_cast<Handle&>(*this) = Handle();
  }

  [[nodiscard]] const Handle& get() const noexcept { return *this; }

 private:
  bool is_empty_ = false;
};

}  // namespace sheaf::python
