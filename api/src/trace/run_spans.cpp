#include "trace/run_spans.hpp"

#include <exception>

namespace sheaf::detail {
namespace {

bool continues_span(const OpSpan& next, const OpSpan& last) {
  constexpr std::uint64_t longest_hidden_pause = 2'000;
  return next.level == last.level && next.op == last.op && next.time.begin >= last.time.end &&
         next.time.begin - last.time.end <= longest_hidden_pause;
}

/// A thread that waits inside a large item may run others, and tells of those first. They must nest in the large one,
/// so a span that they have been merged into ends where that began.
void cut_spans_at(std::uint64_t begin, std::vector<OpSpan>& spans) {
  for (std::size_t i = spans.size(); i > 0 && spans[i - 1].time.end > begin; --i) {
    if (spans[i - 1].time.begin < begin) spans[i - 1].time.end = begin;
  }
}

void count_left_out(const OpSpan& span, ThreadSpans& spans) {
  spans.left_out_by_op[span.op] += span.time.length();
  if (spans.left_out++ == 0) spans.left_out_time = span.time;
  spans.left_out_time.widen_to(span.time);
}

}  // namespace

void RunSpans::add(std::uint32_t thread, const OpSpan& span) noexcept try {
  Shard& shard = shards_[thread % shards_.size()];
  const std::scoped_lock lock(shard.mutex);
  add_to(shard.threads[thread], span);
} catch (const std::exception&) {
  ++lost_;
}

void RunSpans::add_to(ThreadSpans& spans, const OpSpan& span) {
  cut_spans_at(span.time.begin, spans.kept);
  const bool may_keep = spans.left_out == 0;
  if (may_keep && !spans.kept.empty() && continues_span(span, spans.kept.back())) {
    spans.kept.back().time.end = span.time.end;
  } else if (may_keep && offered_++ < most_kept) {
    spans.kept.push_back(span);
  } else {
    count_left_out(span, spans);
  }
}

std::map<std::uint32_t, ThreadSpans> RunSpans::take_threads() {
  std::map<std::uint32_t, ThreadSpans> threads;
  for (Shard& shard : shards_) threads.merge(shard.threads);
  return threads;
}

}  // namespace sheaf::detail
