// What a program says on standard error while it works.
#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>

namespace examples {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

/// A line that rewrites itself, and is erased at the end. It shows only on a terminal.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() {
    if (width_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_), "");
  }

  /// Skipped if the last text has been up only for a moment.
  void show(std::string_view text) {
    if (!on_terminal_ || (width_ > 0 && since_shown_.seconds() < 0.1)) return;
    width_ = std::max(width_, text.size());
    // Unlike fmt::print, this does not throw when the terminal has gone.
    std::fputs(fmt::format("\r{:<{}}", text, width_).c_str(), stderr);
    since_shown_ = {};
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::size_t width_ = 0;
  Stopwatch since_shown_;
};

}  // namespace examples
