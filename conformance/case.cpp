#include "case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "areas/areas.hpp"
#include "model/loaded_arrays.hpp"

namespace sheaf::check {
namespace {

struct EarlyEnd : std::exception {
  explicit EarlyEnd(Verdict given) : verdict(std::move(given)) {}

  Verdict verdict;
};

}  // namespace

CaseList cases_for(const Backend& backend) {
  CaseList cases;
  const auto append = [&](const CaseList& more) { cases.insert(cases.end(), more.begin(), more.end()); };
  for (const auto add : {device_cases, memory_cases, constant_cases, shape_cases}) append(add());
  append(op_cases(backend));
  for (const auto add : {ordering_cases, large_cases, failure_cases, plan_cases, event_cases, thread_cases})
    append(add());
  return cases;
}

Verdict run_case(const Case& each, const Subject& subject) {
  try {
    each.run(subject);
    return {};
  } catch (const EarlyEnd& end) {
    return end.verdict;
  } catch (const std::exception& error) {
    return {Status::failed, {"a legal call failed", "no error", error.what()}};
  }
}

void end_case(Verdict verdict) { throw EarlyEnd(std::move(verdict)); }

void skip(std::string reason) { end_case({Status::skipped, {std::move(reason)}}); }

void fail(Finding finding) { end_case({Status::failed, std::move(finding)}); }

void require(bool holds, std::string_view problem) {
  if (!holds) fail({std::string(problem)});
}

void require_bytes(const Bytes& actual, const Bytes& expected, std::string_view problem) {
  if (actual == expected) return;
  const std::size_t at = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  fail({fmt::format("{}, at byte {} of {}", problem, at, expected.size()),
        fmt::format("{:#04x}", std::to_integer<int>(expected.at(at))),
        fmt::format("{:#04x}", std::to_integer<int>(actual.at(at)))});
}

void need_wraps(const Subject& subject) {
  if (!wraps_host_memory(subject.backend)) skip("the backend does not wrap host memory");
}

}  // namespace sheaf::check
