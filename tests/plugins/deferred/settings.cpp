#include "settings.hpp"

#include <iterator>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::deferred {
namespace {

std::string text(const plugin::KeyValues& options, std::string_view key) {
  const auto found = options.find(key);
  return found == options.end() ? "" : found->second;
}

std::optional<std::uint64_t> number(const plugin::KeyValues& options, std::string_view key) {
  const std::string value = text(options, key);
  return value.empty() ? std::nullopt : std::optional<std::uint64_t>(std::stoull(value));
}

std::set<std::uint32_t> numbers(const plugin::KeyValues& options, std::string_view key) {
  std::istringstream words(text(options, key));
  return {std::istream_iterator<std::uint32_t>(words), {}};
}

}  // namespace

Settings::Settings(const plugin::KeyValues& options)
    : shuffle(number(options, "shuffle")),
      one_at_a_time(options.contains("one_at_a_time")),
      host_addressable(options.contains("host_addressable")),
      exchanges(options.contains("exchanges")),
      fail_items(numbers(options, "fail_items")),
      without_op(number(options, "without_op")),
      without_type(text(options, "without_type")),
      own_op(text(options, "own_op")),
      throw_in(text(options, "throw_in")),
      throw_kind(text(options, "throw_kind")),
      probe(plugin::host_pointer<Probe>(number(options, "probe").value_or(0))) {}

void throw_kind(const std::string& kind) {
  if (kind == "error") throw plugin::Error(ErrorCode::out_of_range, "a plugin error, on request");
  if (kind == "lost") throw plugin::Error(ErrorCode::device_lost, "the device is gone, on request");
  if (kind == "long") throw plugin::Error(ErrorCode::out_of_range, "long " + std::string(5000, 'x'));
  if (kind == "bad_alloc") throw std::bad_alloc();
  if (kind == "std") throw std::logic_error("a standard exception, on request");
  throw 42;  // NOLINT(hicpp-exception-baseclass): the adapter must catch anything
}

}  // namespace sheaf::deferred
