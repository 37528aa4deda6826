// The text of events in Chrome's trace event format.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace sheaf::detail {

/// Nanoseconds of CLOCK_MONOTONIC, which plugins and other processes read too.
std::uint64_t trace_clock() noexcept;

struct TimeSpan {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t length() const { return end > begin ? end - begin : 0; }
  void widen_to(const TimeSpan& other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

/// A row of the timeline, which the format takes for a thread. The spans of one must nest, or not meet.
using Track = std::uint32_t;

/// Any bytes as a JSON string. Those that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// The format's unit of time, as a JSON number.
std::string json_microseconds(std::uint64_t nanoseconds);

/// Gathers events for TraceFile::append.
class TraceEvents {
 public:
  /// `details` are the members of a JSON object.
  void add_span(Track track, std::string_view category, std::string_view name, TimeSpan time, std::string_view details);

  /// One that belongs to no thread of the system.
  Track add_track(std::string_view name);

  [[nodiscard]] std::string text() && { return std::move(text_); }

 private:
  pid_t process_ = getpid();
  std::string text_;
};

}  // namespace sheaf::detail
