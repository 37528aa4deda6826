// `sheaf check`: runs the cases of check/ in child processes, so that it outlives a plugin that crashes or hangs.
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "check/job.hpp"
#include "check/report.hpp"
#include "commands.hpp"

namespace sheaf::tools {
namespace {

constexpr int most_failures = 10;
constexpr std::size_t most_retries = 200;
constexpr std::chrono::seconds time_for_retries{5};

class Checker {
 public:
  explicit Checker(const CheckArguments& arguments) : arguments_(arguments), report_(arguments) {}

  int run() {
    while (run_the_rest()) {
    }
    if (is_open_ && cases_.empty() && report_.count(check::Status::failed) == 0) {
      fmt::print(stderr, "sheaf: no case has '{}' in its name; without --filter, --json lists them\n",
                 arguments_.filter);
      return wrong_usage;
    }
    report_.finish({cases_.begin() + next_, cases_.end()});
    if (report_.count(check::Status::failed) != 0) return EXIT_FAILURE;
    return report_.count(check::Status::passed) != 0 ? EXIT_SUCCESS : wrong_usage;
  }

 private:
  [[nodiscard]] int failures_left() const { return most_failures - report_.count(check::Status::failed); }

  /// Returns whether a new process should go on where this one ended.
  bool run_the_rest() {
    const auto opened = [&](const Opened& plugin) {
      if (!std::exchange(is_open_, true) && !plugin.cases.empty()) report_.begin(plugin);
      cases_ = plugin.cases;
    };
    const auto judged = [&](const check::Verdict& verdict) { report_.add(cases_.at(next_++), verdict); };
    std::optional<Mishap> mishap =
        run_job(arguments_, {.first = next_, .most_failures = failures_left()}, {opened, judged});
    if (!mishap) return false;
    if (mishap->stage != Mishap::Stage::running) {
      const char* name = mishap->stage == Mishap::Stage::loading ? "loading" : "closing";
      report_.add(name, {check::Status::failed, mishap->finding}, false);
      return false;
    }
    const bool hung = mishap->hung;
    const bool stands_alone = hung ? isolate_hang(*mishap) : shrink_crash(*mishap);
    report_.add(cases_.at(next_++), {check::Status::failed, mishap->finding}, stands_alone);
    return !hung && next_ < cases_.size() && failures_left() > 0;
  }

  /// Runs the case alone, and takes the new mishap if there is one in it.
  bool recurs(Job job, Mishap& mishap) const {
    job.first = next_;
    job.count = 1;
    job.is_retry = true;
    std::optional<Mishap> again = run_job(arguments_, job);
    if (!again || again->stage != Mishap::Stage::running) return false;
    mishap = std::move(*again);
    return true;
  }

  /// Each try costs a timeout, so there is at most one.
  bool isolate_hang(Mishap& mishap) const {
    if (mishap.step != 0 && mishap.finding.items.empty()) recurs({.one_by_one = true}, mishap);
    return true;
  }

  /// Each new process takes the steps that ended the earlier ones as failed, and so gets further in shrinking the
  /// batch. Returns whether the case crashes without those before it.
  bool shrink_crash(Mishap& mishap) const {
    const auto deadline = std::chrono::steady_clock::now() + time_for_retries;
    Job job;
    while (recurs(job, mishap) && job.fatal_steps.insert(mishap.step).second) {
      if (job.fatal_steps.size() == most_retries || std::chrono::steady_clock::now() > deadline) break;
    }
    return !job.fatal_steps.empty();
  }

  const CheckArguments& arguments_;
  CheckReport report_;
  bool is_open_ = false;
  std::vector<std::string> cases_;
  std::size_t next_ = 0;
};

}  // namespace

int run_check(const CheckArguments& arguments) { return Checker(arguments).run(); }

}  // namespace sheaf::tools
