// The `sheaf` command. It exits with 0 on success, 1 on failure, and 2 if the command line is wrong.
#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <system_error>
#include <vector>

#include "commands.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/version.hpp"

namespace sheaf::tools {
namespace {

CLI::App* add_check(CLI::App& app, CheckArguments& arguments) {
  // CLI11 alone would take -1 for a large number, and 010 for 8.
  const auto decimal = [](const std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && *end == '\0') return std::to_string(number);
    throw CLI::ValidationError("it must be a whole number from 0 to 2^64 - 1");
  };
  const auto no_nan = [](const std::string& text) {
    return std::isnan(std::strtod(text.c_str(), nullptr)) ? "it must be a number" : "";
  };
  CLI::App* command = app.add_subcommand("check", "Test that a backend conforms; exits with 1 if it does not");
  command->add_option("NAME|PATH", arguments.target, "A backend, such as cpu or cuda:1, or its file")->required();
  command->add_flag("--json", arguments.json, "Print JSON");
  command->add_option("--filter", arguments.filter, "Run only the cases whose names hold this text");
  command->add_option("--seed", arguments.seed, "Selects the random data")->transform(decimal)->capture_default_str();
  command->add_option("--timeout", arguments.timeout, "Seconds after which one step counts as a hang; 0 for never")
      ->check(CLI::Range(0.0, 1e6))
      ->check(no_nan)
      ->capture_default_str();
  return command;
}

CLI::App* add_inspect(CLI::App& app, InspectArguments& arguments) {
  CLI::App* command = app.add_subcommand("inspect", "Describe the array in a .npy or ND4J file");
  command->add_option("FILE", arguments.file, "Recognised by its content")->required();
  command->add_flag("--json", arguments.json, "Print JSON");
  return command;
}

CLI::App* add_convert(CLI::App& app, ConvertArguments& arguments) {
  std::vector<std::string> types;
  types.reserve(all_data_types.size());
  for (const DataType type : all_data_types) types.emplace_back(name_of(type));

  CLI::App* command = app.add_subcommand("convert", "Convert between NumPy's .npy and ND4J's .bin");
  command->add_option("IN", arguments.input, "Recognised by its content")->required();
  command->add_option("OUT", arguments.output, "Ends with .npy or .bin; may be IN, unless values would be lost")
      ->required();
  command->add_option("--dtype", arguments.type, "The type to write, if not that of IN")
      ->transform(CLI::IsMember(types, CLI::ignore_case));
  command->add_flag("--real-part", arguments.real_part, "Let --dtype drop imaginary parts");
  command->add_option("--format", arguments.format, "The format to write, whatever OUT is called")
      ->transform(CLI::IsMember({"npy", "nd4j"}, CLI::ignore_case));
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Sheaf runs batches of many small, differently sized operations.", "sheaf");
  app.set_version_flag("--version", "sheaf " + std::string(version()));
  app.require_subcommand(0, 1);  // Requiring one would hide a misspelt name behind "A subcommand is required".
  app.failure_message(CLI::FailureMessage::help);

  BackendsArguments backends_arguments;
  CLI::App* backends = app.add_subcommand("backends", "List the backends, and say which one would be chosen");
  backends->add_flag("--json", backends_arguments.json, "Print JSON");
  CheckArguments check_arguments;
  check_arguments.program = argc > 0 ? argv[0] : "sheaf";
  const CLI::App* check = add_check(app, check_arguments);
  BenchArguments bench_arguments;
  CLI::App* bench = app.add_subcommand("bench", "Time a few standard batches on each backend, side by side");
  bench->add_option("NAME", bench_arguments.targets, "Backends, or their files; by default all that are usable");
  InspectArguments inspect_arguments;
  const CLI::App* inspect = add_inspect(app, inspect_arguments);
  ConvertArguments convert_arguments;
  const CLI::App* convert = add_convert(app, convert_arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : wrong_usage;
  }
  if (backends->parsed()) return run_backends(backends_arguments);
  if (check->parsed()) return run_check(check_arguments);
  if (bench->parsed()) return run_bench(bench_arguments);
  if (inspect->parsed()) return run_inspect(inspect_arguments);
  if (convert->parsed()) return run_convert(convert_arguments);
  app.exit(CLI::RequiredError::Subcommand(1));
  return wrong_usage;
}

}  // namespace
}  // namespace sheaf::tools

int main(int argc, char** argv) {
  try {
    const int status = sheaf::tools::run(argc, argv);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "sheaf: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
