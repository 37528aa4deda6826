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
#include <filesystem>
#include <optional>
#include <sheaf/backend.hpp>
#include <string>
#include <string_view>
#include <vector>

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

inline std::optional<std::int64_t> parse_decimal(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && *end == '\0' ? std::optional(number) : std::nullopt;
}

// Options' transforms. CLI11 alone would take 010 for 8.
inline std::string decimal(const std::string& text) {
  if (const auto number = parse_decimal(text)) return std::to_string(*number);
  throw CLI::ValidationError(fmt::format("'{}' is not a whole number", text));
}

inline std::string positive_decimal(const std::string& text) {
  if (parse_decimal(text).value_or(0) > 0) return decimal(text);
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

/// Throws if `output` is one of the inputs, a folder, or in a place that is missing or read-only, so that no work is
/// wasted. Touches nothing.
inline void require_writable(const std::filesystem::path& output,
                             std::initializer_list<std::optional<std::string>> inputs) {
  std::error_code unknown;
  for (const std::optional<std::string>& input : inputs) {
    if (!input || !std::filesystem::equivalent(*input == "-" ? "/dev/stdin" : *input, output, unknown)) continue;
    throw std::runtime_error(fmt::format("the output {} is also an input; choose another file", output.string()));
  }
  const std::filesystem::file_status status = std::filesystem::status(output, unknown);
  const std::filesystem::path file_or_folder = exists(status) ? output : output.parent_path() / ".";
  if (!is_directory(status) && access(file_or_folder.c_str(), W_OK) == 0) return;
  throw fmt::system_error(is_directory(status) ? EISDIR : errno, "cannot write \"{}\"", output.string());
}

void print(std::string_view key, const auto& value) { fmt::print("{}: {}\n", key, value); }

inline void print_time(std::string_view key, double seconds) { print(key, fmt::format("{:.3f} ms", seconds * 1e3)); }

inline void print_matrix(const MatrixOptions& options, std::int64_t size, std::optional<std::size_t> entries = {}) {
  print("matrix", options.path.value_or("generated"));
  print("size", size);
  if (entries) print("entries", *entries);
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
/// command line is wrong, and 1 if `run` throws. Of several ranks, only one `speaks`.
template <class Options>
int run_program(const char* name, const char* purpose, void (*describe)(CLI::App&, Options&),
                void (*run)(const Options&), int argc, char** argv, bool speaks = true) {
  const auto complain = [&](const char* cause, const char* advice) {
    if (speaks) (void)std::fprintf(stderr, "%s: %s%s\n", name, cause, advice);
    return 1;
  };
  constexpr const char* smaller = "; try other --blocks or a smaller matrix";
  try {
    CLI::App app(purpose, name);
    Options options;
    describe(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return (speaks ? app.exit(error) : error.get_exit_code()) == 0 ? 0 : 2;
    }
    run(options);
    if (std::fflush(stdout) != 0) throw fmt::system_error(errno, "cannot write the report");
    return 0;
  } catch (const std::bad_alloc&) {
    return complain("out of memory", smaller);
  } catch (const sheaf::Error& error) {
    return complain(error.what(), error.code() == sheaf::ErrorCode::out_of_memory ? smaller : "");
  } catch (const std::exception& error) {
    return complain(error.what(), "");
  }
}

}  // namespace sparse
