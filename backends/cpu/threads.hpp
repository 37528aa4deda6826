// The backend's threads: a private oneTBB arena, which leaves the application's TBB settings alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>

namespace sheaf::cpu {

/// Work is weighed in rough nanoseconds. Handing it to another thread takes a few microseconds.
namespace cost {

inline constexpr double of_item = 5;
inline constexpr double of_byte = 0.015;
inline constexpr double of_multiply_add = 0.2;  ///< On one vector.

inline constexpr double of_task = 4'000;         ///< The least that is given to a thread.
inline constexpr double worth_sharing = 24'000;  ///< Less than this stays on the calling thread.

}  // namespace cost

class Threads {
 public:
  /// The processors that the process's affinity allows.
  static int available();

  /// The calling thread's place among those that share work, from 0. It is 0 for a thread that shares none, and may
  /// exceed `count` in the application's own arena. A `thread_local` would crash the leak check of programs that are
  /// built with an older AddressSanitizer: https://github.com/google/sanitizers/issues/1322
  static int place();

  /// Calls `body()`, which may be the application's code. If that waits in oneTBB, the thread takes none of the
  /// application's other tasks meanwhile: they could not use Sheaf in the middle of a run.
  template <class Body>
  static void isolated(const Body& body) {
    isolate(&body, [](const void* erased) { (*static_cast<const Body*>(erased))(); });
  }

  /// Takes fewer than `wanted` if oneTBB's limit for the process is lower. Starts none until there is work for them.
  explicit Threads(int wanted);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  [[nodiscard]] int count() const { return count_; }

  /// Calls `body(begin, end)` for ranges that make up 0 to `size`, side by side, and blocks until all have returned.
  /// `body` may call this again.
  template <class Body>
  void for_ranges(std::int64_t size, const Body& body) {
    if (size == 1 || count_ == 1) return body(0, size);
    share(size, &body, [](const void* erased, std::int64_t begin, std::int64_t end) {
      (*static_cast<const Body*>(erased))(begin, end);
    });
  }

  /// The same, but a thread finishes one range before it starts another, even while `body` waits for work that it has
  /// shared out. So `body` may use memory that belongs to the thread's `place`.
  template <class Body>
  void for_ranges_in_turn(std::int64_t size, const Body& body) {
    for_ranges(size, [&](std::int64_t begin, std::int64_t end) {
      ++ranges_in_turn_;
      body(begin, end);
      --ranges_in_turn_;
    });
  }

  /// Calls `body(i)` for each i from 0 to `size`, in the same way.
  template <class Body>
  void for_each(std::int64_t size, const Body& body) {
    for_ranges(size, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) body(i);
    });
  }

  /// Cuts a matrix into blocks of at most `height` x `width`, and calls `body(row, col, rows, cols)` for each.
  template <class Body>
  void for_blocks(std::int64_t rows, std::int64_t cols, std::int64_t height, std::int64_t width, const Body& body) {
    const std::int64_t across = (cols + width - 1) / width;
    for_each((rows + height - 1) / height * across, [&](std::int64_t block) {
      const std::int64_t row = block / across * height;
      const std::int64_t col = block % across * width;
      body(row, col, std::min(height, rows - row), std::min(width, cols - col));
    });
  }

 private:
  struct Arena;

  static void isolate(const void* body, void (*call)(const void*));
  void share(std::int64_t size, const void* body, void (*call)(const void*, std::int64_t, std::int64_t));

  int count_;
  std::atomic<int> ranges_in_turn_ = 0;  // that are running
  std::unique_ptr<Arena> arena_;
};

}  // namespace sheaf::cpu
