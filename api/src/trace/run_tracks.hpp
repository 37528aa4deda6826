// One backend's rows of a trace: its runs, their levels, and each of its threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "trace/events.hpp"
#include "trace/run_spans.hpp"
#include "trace/trace_file.hpp"

namespace sheaf::detail {

struct RunFacts {
  std::uint64_t event;
  std::size_t items;
  std::uint64_t failures;
};

/// Not thread-safe.
class RunTracks {
 public:
  RunTracks(TraceFile& file, std::string backend) : file_(file), backend_(std::move(backend)) {}

  /// Writes a run that has just been found finished. Call it in the order of the runs.
  void write(const RunFacts& run, RunSpans& spans) noexcept;

 private:
  Track track(const std::string& name, TraceEvents& events);
  void add_levels(const std::map<std::uint32_t, ThreadSpans>& threads, TraceEvents& events);

  TraceFile& file_;
  std::string backend_;
  std::map<std::string, Track> tracks_;
  std::uint64_t free_since_ = 0;  // a run starts no sooner than the one before it is done with
};

}  // namespace sheaf::detail
