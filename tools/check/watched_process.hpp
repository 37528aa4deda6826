// Running code that may crash or hang, in a child process.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace sheaf::tools {

/// Sends one line, without its newline, to the parent. Any thread may call it.
using SendLine = std::function<void(std::string_view)>;

struct Ending {
  enum class Kind : std::uint8_t { exited, crashed, hung };

  Kind kind = Kind::exited;
  int number = 0;  ///< The exit status, or the signal.
};

/// Runs `work` in a fork of this process, which must have one thread, and then exits there with 0. What the child
/// prints goes to standard error. The child is killed if it sends nothing for `patience`, unless that is 0, or if this
/// process ends. Blocks until it has gone.
Ending run_watched(const std::function<void(const SendLine&)>& work,
                   const std::function<void(std::string_view)>& receive, std::chrono::duration<double> patience);

}  // namespace sheaf::tools
