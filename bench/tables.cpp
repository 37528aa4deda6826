#include "tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <limits>
#include <stdexcept>

#include "process.hpp"

namespace sheaf::bench {
namespace {

/// The groups, with only the cases whose names contain one of the filters.
std::vector<Group> select_groups(std::vector<Group> groups, const std::vector<std::string>& filters) {
  for (Group& group : groups) {
    std::erase_if(group.cases, [&](const Case& one) {
      return std::none_of(filters.begin(), filters.end(),
                          [&](const std::string& text) { return one.name.find(text) != std::string::npos; });
    });
  }
  std::erase_if(groups, [](const Group& group) { return group.cases.empty(); });
  if (groups.empty()) {
    throw std::runtime_error(
        fmt::format("no case has '{}' in its name; --list shows them", fmt::join(filters, "' or '")));
  }
  return groups;
}

void print_names(const std::vector<Group>& groups) {
  for (const Group& group : groups) {
    for (const Case& one : group.cases) fmt::print("{}\n", one.name);
  }
}

/// False if a case failed. The others still run.
bool print_table(const Group& group, int rounds) {
  fmt::print("\n### {}\n\n| Case | {} |\n", group.title, fmt::join(group.columns, " | "));
  fmt::print("|---|{}|\n", fmt::join(Cells(group.columns.size(), "---:"), "|"));
  bool passed = true;
  for (const Case& one : group.cases) {
    if (!run_in_child([&] { fmt::print("| {} | {} |\n", one.name, fmt::join(one.measure(rounds), " | ")); })) {
      fmt::print("| {} | FAILED |\n", one.name);
      passed = false;
    }
  }
  return passed;
}

int parse_and_run(const Program& program, int argc, char** argv) {
  std::vector<std::string> filters{""};
  int rounds = 9;
  bool list = false;
  CLI::App app(program.description + " A wrong result is a failure; a missed target is not.");
  app.add_option("--filter", filters, "Only the cases whose names contain this text; may be repeated");
  app.add_option("--rounds", rounds, "Samples per contender")->check(CLI::Range(1, 10'000))->capture_default_str();
  for (const auto& [name, help, value] : program.options) {
    app.add_option(name, *value, help)->check(CLI::Range(1, std::numeric_limits<int>::max()))->capture_default_str();
  }
  app.add_flag("--list", list, "Print the names of the cases, and run nothing");
  CLI11_PARSE(app, argc, argv);

  const std::vector<Group> groups = select_groups(program.groups(), filters);
  if (list) {
    print_names(groups);
    return 0;
  }

  program.prepare();
  if (!run_in_child(program.describe)) return 1;
  fmt::print("- Medians of {} interleaved rounds. A peer's time is that of its fastest form, named beside it.\n",
             rounds);
  bool passed = true;
  for (const Group& group : groups) passed = print_table(group, rounds) && passed;
  return passed ? 0 : 1;
}

}  // namespace

Cells ratio_cells(double ratio, Target target) {
  const std::string text = fmt::format("{:.2f}×", ratio);
  if (!target) return {text, "", ""};
  return {text, fmt::format("{:.2f}×", *target), ratio >= *target ? "yes" : "no"};
}

int run_program(const Program& program, int argc, char** argv) noexcept {
  try {
    return parse_and_run(program, argc, argv);
  } catch (const std::exception& error) {
    print_error(error.what());
    return 1;
  }
}

}  // namespace sheaf::bench
