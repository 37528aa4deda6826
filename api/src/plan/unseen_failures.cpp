#include "plan/unseen_failures.hpp"

#include <algorithm>
#include <utility>

#include "device/storage.hpp"

namespace sheaf::detail {

namespace {

/// Memory is weighed in units of up to about 250 bytes: a failure, a mark, or 16 intervals. A record weighs far more
/// than its size, so that a budget also bounds how many there are to search.
constexpr std::size_t record_weight = 64;
constexpr std::size_t budget = 65'536;

}  // namespace

/// Once it is empty, it stays so.
struct FailureRecord {
  std::uint64_t ticket = 0;  ///< Of the run whose failures it lists; for a tally, of its latest run.
  Submitter thread{};
  Failures failures{};
  std::shared_ptr<WrittenBytes> written{};  ///< Null if only its marks say that.
  std::size_t weight = 0;                   ///< What it takes of its account's budget.
  std::shared_ptr<FailureRecord> tally{};   ///< Set if it is beyond that budget. Seeing the tally is seeing it.

  [[nodiscard]] bool unseen() const { return failures.count() != 0 && (!tally || tally->unseen()); }
  [[nodiscard]] std::size_t own_weight() const {
    return record_weight + failures.listed_count() + (written ? written->interval_count() / 16 : 0);
  }
};

const std::shared_ptr<FailureMarks>& FailureMarks::of(const Storage& storage) {
  std::shared_ptr<FailureMarks>& marks = storage.failure_marks();
  if (!marks) marks = std::make_shared<FailureMarks>();
  return marks;
}

bool FailureMarks::Mark::covers(const Interval& read) const {
  return bytes.meets(read) && (of_a_copy || !record->written || record->written->meets(read));
}

/// True if one mark can stand for both, and cover no more than they do.
bool FailureMarks::Mark::continues_in(const Mark& other) const {
  return record == other.record && of_a_copy == other.of_a_copy && (!of_a_copy || bytes.adjoins(other.bytes));
}

void FailureMarks::Mark::widen(const Mark& other) {
  bytes = hull_of(bytes, other.bytes);
  of_a_copy |= other.of_a_copy;
}

void FailureMarks::add(const Mark& mark) {
  if (!marks_.empty() && marks_.back().continues_in(mark)) return marks_.back().widen(mark);
  if (marks_.size() == marks_.capacity()) prune();
  marks_.push_back(mark);
}

/// Drops what has been seen, and leaves room for as many marks again, so that adding takes constant time on average.
void FailureMarks::prune() {
  std::erase_if(marks_, [](const Mark& mark) { return !mark.record->unseen(); });
  std::size_t weight = 0;
  for (const Mark& mark : marks_) weight += mark.record->own_weight();
  if (weight > budget) {
    join_those_of_each_record();
    reduce_to_counts();
  }
  marks_.reserve(2 * marks_.size());
}

void FailureMarks::join_those_of_each_record() {
  std::map<const FailureRecord*, std::size_t> places;
  std::vector<Mark> joined;
  for (const Mark& mark : marks_) {
    const auto [place, is_new] = places.try_emplace(mark.record.get(), joined.size());
    if (is_new) joined.push_back(mark);
    joined[place->second].widen(mark);
  }
  marks_ = std::move(joined);
}

/// No account bounds the records that copies bring, or those of threads that come and go. So beyond a budget of the
/// storage's own, those that nothing else holds become one count for each tally. So do those of ended threads, though
/// another storage may then tell of them again.
void FailureMarks::reduce_to_counts() {
  std::vector<Mark> kept;
  std::map<const FailureRecord*, Mark> counts;  // by tally
  std::size_t weight = 0;
  for (const Mark& mark : marks_) {
    const FailureRecord& record = *mark.record;
    weight += record.own_weight();
    const bool alone = mark.record.use_count() == 1;
    if (kept.empty() || weight <= budget || !(alone || record.thread.has_ended())) {
      kept.push_back(mark);
      continue;
    }
    const std::shared_ptr<FailureRecord> tally = record.thread.has_ended() ? nullptr : record.tally;
    Mark& count = counts[tally.get()];
    if (!count.record)
      count.record = std::make_shared<FailureRecord>(FailureRecord{.thread = record.thread, .tally = tally});
    count.widen(mark);
    count.record->failures.left_out += record.failures.count();
  }
  for (auto& [tally, count] : counts) kept.push_back(std::move(count));
  marks_ = std::move(kept);
}

void UnseenFailures::file(std::uint64_t ticket, RunOutcome& run, std::span<const Output> outputs,
                          const std::shared_ptr<WrittenBytes>& written) {
  Account& account = account_of(run.thread);
  const bool within_budget = account.weight < budget;
  const auto record = within_budget ? std::make_shared<FailureRecord>() : record_beyond_budget(account, outputs);
  const bool is_new = !record->unseen();
  for (const Output& output : outputs) FailureMarks::of(*output.storage)->add({output.bytes, record});
  if (within_budget) account.records.emplace(ticket, record);

  // Nothing below throws.
  if (is_new) {
    record->ticket = ticket;
    record->thread = run.thread;
    record->failures = run.failures;
    record->written = written;
  } else {
    if (record->written != written) record->written.reset();
    record->failures.left_out += run.failures.count();
  }
  if (within_budget) {
    record->weight = record->own_weight() + outputs.size();
    account.weight += record->weight;
  } else {
    account.tally->ticket = ticket;
    account.tally->failures.left_out += run.failures.count();
  }
  run.record = record;
}

UnseenFailures::Account& UnseenFailures::account_of(const Submitter& thread) {
  if (accounts_.size() >= next_sweep_) {
    std::erase_if(accounts_,
                  [&](const auto& entry) { return entry.first != thread.number && entry.second.thread.has_ended(); });
    next_sweep_ = 2 * accounts_.size() + 8;
  }
  Account& account = accounts_[thread.number];
  account.thread = thread;
  return account;
}

/// One that has the account's tally: that of an earlier run with one of these outputs, or else a new and empty one.
std::shared_ptr<FailureRecord> UnseenFailures::record_beyond_budget(Account& account, std::span<const Output> outputs) {
  if (!account.tally || !account.tally->unseen()) {
    account.tally = std::make_shared<FailureRecord>(FailureRecord{.thread = account.thread});
  }
  for (const Output& output : outputs) {
    const std::vector<FailureMarks::Mark>& marks = FailureMarks::of(*output.storage)->marks_;
    const auto latest = std::find_if(marks.rbegin(), marks.rend(), [&](const FailureMarks::Mark& mark) {
      return mark.record->tally == account.tally && mark.record->unseen();
    });
    if (latest != marks.rend()) return latest->record;
  }
  return std::make_shared<FailureRecord>(FailureRecord{.tally = account.tally});
}

void UnseenFailures::pass_on(const MarkedCopy& copy) {
  std::vector<std::shared_ptr<FailureRecord>> records;  // the two may be one storage
  for (const FailureMarks::Mark& mark : copy.from->marks_) {
    if (mark.record->unseen() && mark.covers(copy.from_bytes)) records.push_back(mark.record);
  }
  for (const auto& record : records) copy.to->add({.bytes = copy.to_bytes, .record = record, .of_a_copy = true});
}

void UnseenFailures::settle(std::uint64_t ticket, RunOutcome& run) noexcept {
  const std::shared_ptr<FailureRecord> record = std::move(run.record);
  if (!record || !record->unseen()) return;
  const bool listed_there = record->ticket == ticket;
  if (listed_there) record->failures.listed.reset();
  record->failures.left_out -= listed_there ? run.failures.left_out : run.failures.count();
  if (record->tally) record->tally->failures.left_out -= run.failures.count();
  close_if_empty(*record);
}

void UnseenFailures::take_of_thread(const Submitter& thread, std::uint64_t last_ticket, FailureList& list) noexcept {
  const auto found = accounts_.find(thread.number);
  if (found == accounts_.end()) return;
  Account& account = found->second;
  while (!account.records.empty() && account.records.begin()->first <= last_ticket) {
    take(*std::shared_ptr(account.records.begin()->second), list);
  }
  if (account.tally && account.tally->ticket <= last_ticket) take(*std::exchange(account.tally, nullptr), list);
  if (account.records.empty() && !account.tally) accounts_.erase(found);
}

void UnseenFailures::take_of_read(FailureMarks& marks, const Interval& buffer, const Interval& read,
                                  FailureList& list) noexcept {
  const std::uint64_t reader = Submitter::current().number;
  std::erase_if(marks.marks_, [&](const FailureMarks::Mark& mark) {
    FailureRecord& record = *mark.record;
    if (record.unseen() && mark.covers(record.thread.number == reader ? buffer : read)) take(record, list);
    return !record.unseen();
  });
}

void UnseenFailures::take(FailureRecord& record, FailureList& list) noexcept {
  list.add(record.ticket, record.failures);
  if (record.tally) record.tally->failures.left_out -= record.failures.count();
  record.failures = {};
  record.written.reset();
  close_if_empty(record);
}

/// Gives its weight back to its account. The caller holds the record.
void UnseenFailures::close_if_empty(FailureRecord& record) noexcept {
  const auto found = accounts_.find(record.thread.number);
  if (record.weight == 0 || record.unseen() || found == accounts_.end()) return;
  if (found->second.records.erase(record.ticket) != 0) found->second.weight -= record.weight;
}

}  // namespace sheaf::detail
