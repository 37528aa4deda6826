// A folder for a trace, and reading one as a viewer would.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "checks.hpp"
#include "support/processes.hpp"

namespace sheaf::test {

/// Times are in nanoseconds.
struct Span {
  std::string category;
  std::string name;
  std::string track;  ///< Its name, which is empty for a thread of the program.
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::map<std::string, double> details;  ///< By their JSON pointers, such as "/items".

  [[nodiscard]] bool holds(const Span& other) const { return begin <= other.begin && other.end <= end; }
};

using Spans = std::vector<Span>;

Words names_of(const Spans& spans);

struct Traced : WorkingFolder {
  static constexpr const char* path = "trace.json";

  /// The backend that SHEAF_BACKEND names, writing to `path`.
  static Backend load(int threads = 0) {
    return load_backend({}, {.threads = threads, .separate = true, .trace = path});
  }

  /// Runs a batch of this many items.
  static void run_items(const Backend& on, int count);

  /// Those of one category, by their beginnings. The file must be strict JSON, and the spans of each track must nest.
  static Spans spans(const std::string& category);

  /// The number of items of each run.
  static Doubles run_sizes();
};

}  // namespace sheaf::test
