// What the tests of sets and plans share.
#pragma once

#include <stdexcept>

#include "checks.hpp"

namespace sheaf::test {

using Ints = std::vector<std::int64_t>;
using enum DataType;

inline constexpr ErrorCode invalid = ErrorCode::invalid_argument;

inline Doubles values_of(const DataBuffer& buffer) { return buffer.to_vector<double>(); }

template <class... Ops>
Plan plan_of(const Ops&... ops) {
  return backend().executor().prepare(batch_of(ops...));
}

/// The same plugin on two threads, so that its batches get a full schedule.
inline Backend threaded_backend() { return load_backend({}, {.threads = 2}); }

/// False, with the reason in the log, if the machine has too few cores for that.
inline bool runs_in_parallel(const Backend& on) {
  if (on.property("threads") == "1") MESSAGE("skipped: the backend has one thread");
  return on.property("threads") != "1";
}

inline bool runs_host_ops() {
  if (!backend().runs_host_ops()) MESSAGE("skipped: ", backend().name(), " runs no host ops");
  return backend().runs_host_ops();
}

/// `y = scale * x + index`, where the index is the item's own. It fails if x is negative.
inline HostOp add_index_op() {
  return register_op(
      {.name = "test.add_index", .operands = {reads<double>("x"), writes<double>("y")}, .reals = {"scale"}},
      [](const HostItem& item) {
        const double x = item.input<double>("x")[0];
        if (x < 0) throw std::invalid_argument("x is negative");
        item.output<double>("y")[0] = item.real("scale") * x + static_cast<double>(item.index());
      });
}

/// The buffer's elements, each as a member.
inline Matrices elements_of(const DataBuffer& buffer) { return buffer.matrices({.rows = 1, .count = buffer.length()}); }

/// For each failure its item, its call, and its member or -1.
inline Ints places_of(const std::vector<ItemFailure>& failures) {
  Ints places;
  for (const ItemFailure& failure : failures) {
    places.push_back(failure.item);
    places.push_back(failure.call);
    places.push_back(failure.member.value_or(-1));
  }
  return places;
}

}  // namespace sheaf::test
