// What the programs on sparse matrices share: their first two arguments, their report, and their exit status.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <sheaf/backend.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "sparse/sparse_matrix.hpp"

namespace sparse {

struct MatrixOptions {
  std::optional<std::string> path;
  std::vector<std::int64_t> blocks{13, 5, 5};
};

/// CLI11 takes an empty value for none, which would let an unset shell variable pass for a default.
inline void add_path(CLI::App& app, const std::string& name, std::optional<std::string>& path,
                     const std::string& help) {
  app.add_option(name, path, help)->check([](const std::string& text) {
    return text.empty() ? "the path is empty" : "";
  });
}

/// An option's transform. CLI11 alone would take 010 for 8.
inline std::string positive_decimal(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && *end == '\0' && number > 0) return std::to_string(number);
  throw CLI::ValidationError(fmt::format("'{}' is not a whole number from 1 up", text));
}

inline void describe(CLI::App& app, MatrixOptions& options) {
  add_path(app, "matrix", options.path,
           "A Matrix Market file, or gzip of one; - is standard input. Without one, a matrix is generated.");
  app.add_option("--blocks", options.blocks, "Block sizes, which repeat in this order; the last block is cut short")
      ->delimiter(',')
      ->transform(positive_decimal)
      ->allow_extra_args(false)
      ->default_str("13,5,5");
  app.footer("SHEAF_BACKEND chooses the backend, and SHEAF_NUM_THREADS the number of CPU threads.");
}

/// In bytes.
inline double physical_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(getpagesize());
}

void print(std::string_view key, const auto& value) { fmt::print("{}: {}\n", key, value); }

inline void print_time(std::string_view key, double seconds) { print(key, fmt::format("{:.3f} ms", seconds * 1e3)); }

inline void print_matrix(const MatrixOptions& options, const SparseMatrix& matrix) {
  print("matrix", options.path.value_or("generated"));
  print("size", matrix.size());
  print("entries", matrix.entries().size());
  print("block sizes", fmt::format("{}", fmt::join(options.blocks, ",")));
}

inline void print_backend(const sheaf::Backend& backend) {
  print("backend", backend.name());
  for (const auto& [key, value] : backend.properties()) {
    std::string name = key;
    std::ranges::replace(name, '_', ' ');
    print(name, value);
  }
}

/// Parses the command line into Options, which `describe` binds, and calls `run`. Gives the exit status: 2 if the
/// command line is wrong, and 1 if `run` throws.
template <class Options>
int run_program(const char* name, const char* purpose, void (*describe)(CLI::App&, Options&),
                void (*run)(const Options&), int argc, char** argv) try {
  CLI::App app(purpose, name);
  Options options;
  describe(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  run(options);
  if (std::fflush(stdout) != 0) throw fmt::system_error(errno, "cannot write the report");
  return 0;
} catch (const std::bad_alloc&) {
  (void)std::fprintf(stderr, "%s: out of memory; try other --blocks or a smaller matrix\n", name);
  return 1;
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s: %s\n", name, error.what());
  return 1;
}

}  // namespace sparse
