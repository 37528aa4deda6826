#include "runtime/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdint>
#include <limits>
#include <string>

namespace sheaf::cuda {
namespace {

/// In decimal, or in hexadecimal after 0x. Nothing if the option is missing or empty.
std::optional<std::uint64_t> number_option(const plugin::KeyValues& options, const char* key, std::uint64_t largest,
                                           const char* right_values) {
  const auto option = std::ranges::find_if(options, [&](const auto& each) { return boost::iequals(each.first, key); });
  const std::string text = option != options.end() ? boost::trim_copy(option->second) : "";
  if (text.empty()) return std::nullopt;
  const bool hexadecimal = boost::istarts_with(text, "0x");
  const char* last = text.data() + text.size();
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + (hexadecimal ? 2 : 0), last, number, hexadecimal ? 16 : 10);
  if (error != std::errc() || end != last || number > largest) {
    throw plugin::Error(ErrorCode::invalid_argument,
                        fmt::format("the option {} is '{}'; use {}", key, option->second, right_values));
  }
  return number;
}

int device_option(const plugin::KeyValues& options) {
  return static_cast<int>(
      number_option(options, "device", std::numeric_limits<int>::max(), "a device's number, from 0").value_or(0));
}

std::optional<cudaStream_t> stream_option(const plugin::KeyValues& options) {
  const auto number = number_option(options, "stream", std::numeric_limits<std::uint64_t>::max(),
                                    "the value of a cudaStream_t, in decimal or after 0x");
  if (!number) return std::nullopt;
  auto* stream = reinterpret_cast<cudaStream_t>(*number);
  if (stream == cudaStreamPerThread) {
    throw plugin::Error(ErrorCode::invalid_argument,
                        "the option stream is cudaStreamPerThread, which is another stream on each thread, and any "
                        "thread may use a backend; create a stream instead");
  }
  // The driver would read the stream's fields at that address.
  if (stream != nullptr && stream != cudaStreamLegacy && *number < 4096) {
    throw plugin::Error(ErrorCode::invalid_argument,
                        fmt::format("the option stream is {}, which is no stream; use the value of a cudaStream_t, or "
                                    "0 for the default stream",
                                    *number));
  }
  return stream;
}

}  // namespace

Settings::Settings(const plugin::KeyValues& options) : device(device_option(options)), stream(stream_option(options)) {}

}  // namespace sheaf::cuda
