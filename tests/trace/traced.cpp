#include "traced.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace sheaf::test {
namespace {

using TrackKey = std::pair<std::int64_t, std::int64_t>;

Spans spans_in(const nlohmann::json& events) {
  const auto nanoseconds = [](const nlohmann::json& time) { return std::llround(time.get<double>() * 1000); };
  std::map<TrackKey, std::string> tracks;
  Spans spans;
  for (const nlohmann::json& event : events) {
    const TrackKey key{event.at("pid"), event.at("tid")};
    if (event.at("ph") == "M") {
      if (event.at("name") == "thread_name") tracks[key] = event.at("args").at("name");
      continue;
    }
    const std::int64_t begin = nanoseconds(event.at("ts"));
    Span span{event.at("cat"),
              event.at("name"),
              tracks[key],
              key.first,
              key.second,
              begin,
              begin + nanoseconds(event.at("dur")),
              {}};
    if (!event.at("args").empty()) event.at("args").flatten().get_to(span.details);
    spans.push_back(std::move(span));
  }
  return spans;
}

/// Perfetto cannot show a span that overlaps a part of another on its track.
bool all_nest(const Spans& sorted) {
  std::map<TrackKey, std::vector<const Span*>> open;
  for (const Span& span : sorted) {
    std::vector<const Span*>& stack = open[{span.process, span.thread}];
    while (!stack.empty() && stack.back()->end <= span.begin) stack.pop_back();
    if (!stack.empty() && !stack.back()->holds(span)) return false;
    stack.push_back(&span);
  }
  return true;
}

}  // namespace

Words names_of(const Spans& spans) {
  Words names;
  for (const Span& span : spans) names.push_back(span.name);
  return names;
}

void Traced::run_items(const Backend& on, int count) {
  const DataBuffer x = on.upload(Doubles(count, 1));
  Batch batch;
  for (int i = 0; i < count; ++i) batch.add(Scale{x.vector(1, i), 2});
  on.executor().run(batch);
}

Spans Traced::spans(const std::string& category) {
  Spans all = spans_in(nlohmann::json::parse(read_file(path)));
  std::ranges::sort(all, {}, [](const Span& span) { return std::pair(span.begin, -span.end); });
  CHECK(all_nest(all));
  std::erase_if(all, [&](const Span& span) { return span.category != category; });
  return all;
}

Doubles Traced::run_sizes() {
  Doubles sizes;
  for (const Span& run : spans("run")) sizes.push_back(run.details.at("/items"));
  return sizes;
}

}  // namespace sheaf::test
