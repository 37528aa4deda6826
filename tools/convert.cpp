// `sheaf convert`: from .npy or ND4J to either, in the same type or another.
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "commands.hpp"
#include "losses.hpp"
#include "sheaf/files.hpp"
#include "sheaf/loader.hpp"
#include "sheaf/shape_helper.hpp"

namespace sheaf::tools {
namespace {

bool writes_npy(const ConvertArguments& arguments) {
  if (!arguments.format.empty()) return arguments.format == "npy";
  const std::string name = boost::algorithm::to_lower_copy(arguments.output);
  if (name.ends_with(".npy") || name.ends_with(".bin")) return name.ends_with(".npy");
  throw std::invalid_argument(fmt::format(
      "cannot tell the format of '{}': end its name with .npy or .bin, or give --format npy or --format nd4j",
      arguments.output));
}

/// Compares the files and not their names, so it sees through links, and through descriptors such as /dev/stdin.
bool replaces_input(const ConvertArguments& arguments) {
  std::error_code missing;
  return std::filesystem::equivalent(arguments.input, arguments.output, missing);
}

/// For an input that holds more than the output will.
void report_rest_of_input(const ConvertArguments& arguments, std::string_view rest) {
  const std::string problem = fmt::format("'{}' {}", arguments.input, rest);
  if (replaces_input(arguments)) {
    throw std::invalid_argument(problem + ", and replacing it would lose the rest; write to another file");
  }
  fmt::print(stderr, "sheaf: warning: {}, and only that array is converted\n", problem);
}

Array cast(const Array& array, DataType type, bool real_part) {
  ShapeDescriptor shape = array.shape().descriptor();
  if (is_complex(shape.type) && !is_complex(type) && !real_part) {
    throw std::invalid_argument(
        fmt::format("converting {} to {} would drop the imaginary parts; --real-part allows that", name_of(shape.type),
                    name_of(type)));
  }
  shape.type = type;
  const DataBuffer buffer = array.buffer().cast(type, {.real_part = real_part});
  return {buffer, buffer.backend().shapes().get(shape), array.offset()};
}

void report_losses(const ConvertArguments& arguments, const Array& before, const Array& after) {
  const std::string losses = describe_losses(before, after);
  if (losses.empty()) return;
  const std::string problem = fmt::format("{} cannot hold all the {} values of '{}': {}", name_of(after.shape().type()),
                                          before.shape().length(), arguments.input, losses);
  if (replaces_input(arguments)) {
    throw std::invalid_argument(problem + ", so the file is not replaced; write to another file, or use a wider type");
  }
  fmt::print(stderr, "sheaf: warning: {}\n", problem);
}

}  // namespace

int run_convert(const ConvertArguments& arguments) {
  // A limit on file size then fails the write, which cleans up, and does not kill the process.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  const bool npy = writes_npy(arguments);
  const ArrayFile input(load_backend("cpu"), arguments.input);
  if (input.more_follows()) report_rest_of_input(arguments, "goes on after its first array");
  Array array = input.array();
  if (array.buffer().length() > array.shape().length()) {
    report_rest_of_input(
        arguments, fmt::format("stores {} values for an array of {}", array.buffer().length(), array.shape().length()));
  }
  for (const DataType type : all_data_types) {
    if (name_of(type) != arguments.type || type == array.shape().type()) continue;
    array = cast(array, type, arguments.real_part);
    report_losses(arguments, input.array(), array);
  }
  if (npy) {
    write_npy(array, arguments.output);
  } else {
    write_nd4j(array, arguments.output);
  }
  return EXIT_SUCCESS;
}

}  // namespace sheaf::tools
