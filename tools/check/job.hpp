// One child process of `sheaf check`: it opens the plugin, runs some of the cases, and closes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "case.hpp"
#include "commands.hpp"

namespace sheaf::tools {

struct Job {
  std::size_t first = 0;  ///< Among the cases that the filter selects.
  std::size_t count = SIZE_MAX;
  int most_failures = 1;  ///< It stops after this many.

  // For a case that ended an earlier process. Such a job prints nothing, and leaves no core dump.
  bool is_retry = false;
  bool one_by_one = false;
  std::set<std::size_t> fatal_steps{};
};

/// What the plugin says about itself.
struct Opened {
  std::string name;
  std::string path;
  std::map<std::string, std::string> properties;
  std::vector<std::string> cases;  ///< Those that the filter selects.
};

/// How a process ended early.
struct Mishap {
  enum class Stage : std::uint8_t { loading, running, closing };

  Stage stage = Stage::loading;
  bool hung = false;
  std::size_t step = 0;  ///< The number of those that the running case had begun.
  check::Finding finding{};
};

struct JobListener {
  std::function<void(const Opened&)> opened = [](const Opened&) {};
  std::function<void(const check::Verdict&)> judged = [](const check::Verdict&) {};  ///< Each case that ends, in turn.
};

std::optional<Mishap> run_job(const CheckArguments& arguments, const Job& job, const JobListener& listener = {});

}  // namespace sheaf::tools
