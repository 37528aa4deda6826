#include "trace/step.hpp"

#include <fmt/format.h>

#include <exception>
#include <utility>

#include "support/submitter.hpp"
#include "trace/events.hpp"
#include "trace/trace_file.hpp"

namespace sheaf::detail {

void TraceStep::start() noexcept { begin_ = trace_clock(); }

void TraceStep::finish() const noexcept try {
  const TimeSpan time{begin_, trace_clock()};
  TraceEvents events;
  events.add_span(Submitter::current().system_id, "plan", name_, time, fmt::format(R"("items":{})", items_));
  file_->append(std::move(events).text());
} catch (const std::exception&) {  // the host has no memory for the event
}

}  // namespace sheaf::detail
