// The failures of finished runs that nobody has looked at, and who may look at them.
//
// A failed run gets a record, which has three ways to it: the run's event, the account of the thread that submitted the
// run, and a mark on each storage that the run wrote. Whoever comes first empties the record.
//
// A program that never looks must not run out of memory. So an account holds records only up to a budget, and beyond
// that it has just a tally of their failures. Such a record lives as long as a storage or an event holds it, and later
// runs that write one of its storages are counted into it, and get none of their own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "plan/validate.hpp"
#include "plan/written_bytes.hpp"
#include "support/failure_list.hpp"
#include "support/overlap.hpp"
#include "support/submitter.hpp"

namespace sheaf::detail {

struct FailureRecord;

/// The unseen failures of the runs that wrote one storage.
class FailureMarks {
 public:
  /// Makes them at their first use.
  static const std::shared_ptr<FailureMarks>& of(const Storage& storage);

 private:
  friend class UnseenFailures;

  struct Mark {
    Interval bytes;  ///< From the lowest address that was written to the highest.
    std::shared_ptr<FailureRecord> record;
    bool of_a_copy = false;  ///< The record's own list of what was written does not apply.

    [[nodiscard]] bool covers(const Interval& read) const;
    [[nodiscard]] bool continues_in(const Mark& other) const;
    void widen(const Mark& other);
  };

  void add(const Mark& mark);
  void prune();
  void join_those_of_each_record();
  void reduce_to_counts();

  std::vector<Mark> marks_;
};

/// A run, as far as its failures go.
struct RunOutcome {
  Submitter thread;
  Failures failures;
  std::shared_ptr<FailureRecord> record;  ///< The one that it is counted in, if it was filed.
};

/// Some addresses of a storage were copied to some of another.
struct MarkedCopy {
  std::shared_ptr<FailureMarks> from;
  Interval from_bytes;
  std::shared_ptr<FailureMarks> to;
  Interval to_bytes;
};

/// One backend's. Its queue's mutex guards it, and the marks of all that backend's storages.
class UnseenFailures {
 public:
  /// Call it in the order of the tickets. If it throws std::bad_alloc, it has filed nothing.
  void file(std::uint64_t ticket, RunOutcome& run, std::span<const Output> outputs,
            const std::shared_ptr<WrittenBytes>& written);

  /// Gives a copy the marks of its source.
  static void pass_on(const MarkedCopy& copy);

  /// The run's failures have been seen.
  void settle(std::uint64_t ticket, RunOutcome& run) noexcept;

  /// Each moves failures to `list`, after which they have been seen.
  void take_of_thread(const Submitter& thread, std::uint64_t last_ticket, FailureList& list) noexcept;
  void take_of_read(FailureMarks& marks, const Interval& buffer, const Interval& read, FailureList& list) noexcept;

 private:
  struct Account {
    Submitter thread;
    std::map<std::uint64_t, std::shared_ptr<FailureRecord>> records{};  ///< By ticket.
    std::size_t weight = 0;
    std::shared_ptr<FailureRecord> tally{};  ///< Counts the failures of the thread's other records.
  };

  Account& account_of(const Submitter& thread);
  static std::shared_ptr<FailureRecord> record_beyond_budget(Account& account, std::span<const Output> outputs);
  void take(FailureRecord& record, FailureList& list) noexcept;
  void close_if_empty(FailureRecord& record) noexcept;

  std::map<std::uint64_t, Account> accounts_;  // by the thread's number
  std::size_t next_sweep_ = 0;                 // at this many accounts, those of ended threads are dropped
};

}  // namespace sheaf::detail
