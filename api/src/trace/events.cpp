#include "trace/events.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <nlohmann/json.hpp>

namespace sheaf::detail {

std::uint64_t trace_clock() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_microseconds(std::uint64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

void TraceEvents::add_span(Track track, std::string_view category, std::string_view name, TimeSpan time,
                           std::string_view details) {
  text_ += ",\n";
  text_ += fmt::format(R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
                       category, json_string(name), process_, track, json_microseconds(time.begin),
                       json_microseconds(time.length()), details);
}

Track TraceEvents::add_track(std::string_view name) {
  static constinit std::atomic<Track> last = 10'000'000;  // Linux gives no thread an id above 2^22
  const Track track = ++last;
  text_ += ",\n";
  text_ += fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})", process_, track,
                       json_string(name));
  return track;
}

}  // namespace sheaf::detail
