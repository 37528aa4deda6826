#include "trace/run_tracks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace sheaf::detail {
namespace {

void add_thread_spans(Track track, const ThreadSpans& spans, TraceEvents& events) {
  for (const OpSpan& span : spans.kept) {
    events.add_span(track, "op", span.op, span.time, fmt::format(R"("level":{},"item":{})", span.level, span.item));
  }
  if (spans.left_out == 0) return;
  std::vector<std::string> times;
  times.reserve(spans.left_out_by_op.size());
  for (const auto& [op, time] : spans.left_out_by_op) times.push_back(json_string(op) + ":" + json_microseconds(time));
  events.add_span(track, "left_out", "left out", spans.left_out_time,
                  fmt::format(R"("spans":{},"microseconds":{{{}}})", spans.left_out, fmt::join(times, ",")));
}

}  // namespace

void RunTracks::write(const RunFacts& run, RunSpans& spans) noexcept try {
  const TimeSpan time{std::max(spans.submitted(), free_since_), trace_clock()};
  const std::map<std::uint32_t, ThreadSpans> threads = spans.take_threads();
  std::uint64_t left_out = spans.lost();
  for (const auto& [number, thread] : threads) left_out += thread.left_out;

  TraceEvents events;
  events.add_span(track("runs", events), "run", "run", time,
                  fmt::format(R"("event":{},"items":{},"failures":{},"spans_left_out":{})", run.event, run.items,
                              run.failures, left_out));
  free_since_ = trace_clock();
  add_levels(threads, events);
  for (const auto& [number, thread] : threads) {
    add_thread_spans(track(fmt::format("thread {}", number), events), thread, events);
  }
  file_.append(std::move(events).text());
} catch (const std::exception&) {  // the host has no memory for the events
  tracks_.clear();                 // their names may have been among those
}

Track RunTracks::track(const std::string& name, TraceEvents& events) {
  const auto found = tracks_.find(name);
  if (found != tracks_.end()) return found->second;
  return tracks_.emplace(name, events.add_track(fmt::format("{}: {}", backend_, name))).first->second;
}

/// A level lasts from the first of its spans to the last.
void RunTracks::add_levels(const std::map<std::uint32_t, ThreadSpans>& threads, TraceEvents& events) {
  std::map<std::uint32_t, TimeSpan> levels;
  for (const auto& [number, thread] : threads) {
    for (const OpSpan& span : thread.kept) levels.try_emplace(span.level, span.time).first->second.widen_to(span.time);
  }
  for (const auto& [level, time] : levels) {
    events.add_span(track("levels", events), "level", fmt::format("level {}", level), time, "");
  }
}

}  // namespace sheaf::detail
