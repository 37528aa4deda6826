#include "support/failure_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <optional>
#include <string>
#include <utility>

namespace sheaf::detail {
namespace {

constexpr const char* stand_in_op = "unknown";

ItemFailure stand_in(std::uint64_t ticket, std::uint64_t count, std::string message) {
  return {ticket, 0, stand_in_op, ErrorCode::out_of_memory, static_cast<std::int64_t>(count), std::move(message)};
}

}  // namespace

void FailedItems::add(const ItemPlace& place, std::string_view op, Explain explain, const plugin::Failure& failure,
                      const char* message) {
  auto known = ops_.find(op);
  if (known == ops_.end()) known = ops_.emplace(op, explain).first;
  records_.push_back({.item = static_cast<std::uint32_t>(place.item),
                      .call = static_cast<std::uint32_t>(place.call),
                      .member = static_cast<std::uint32_t>(place.member.value_or(no_member)),
                      .code = failure.code,
                      .detail = failure.detail,
                      .op = &*known,
                      .message = message != nullptr ? keep(message) : no_message});
}

/// Equal messages in a row are kept once.
std::size_t FailedItems::keep(std::string_view message) {
  if (last_message_ != no_message && message == &messages_[last_message_]) return last_message_;
  const std::size_t start = messages_.size();
  messages_.append(message).push_back('\0');
  return last_message_ = start;
}

void FailedItems::sort() noexcept {
  if (!std::ranges::is_sorted(records_, {}, &Record::item)) std::ranges::sort(records_, {}, &Record::item);
}

std::string FailedItems::words_for(const Record& record) const {
  if (record.message != no_message) return &messages_[record.message];
  if (const Explain explain = record.op->second) return explain({record.code, record.detail});
  return fmt::format("the backend reports bad data, with the detail {}", record.detail);
}

void FailedItems::put_into_words(std::uint64_t ticket, std::vector<ItemFailure>& entries) const {
  if (entries.empty()) entries.reserve(size());
  for (const Record& record : records_) {
    const auto member = record.member != no_member ? std::optional<std::size_t>(record.member) : std::nullopt;
    entries.push_back(
        {ticket, record.item, record.op->first, record.code, record.detail, words_for(record), record.call, member});
  }
}

FailureArrays FailedItems::arrays() const {
  FailureArrays arrays;
  const auto make_room = [&](auto&... array) { (array.reserve(size()), ...); };
  make_room(arrays.items, arrays.calls, arrays.members, arrays.codes, arrays.details);
  for (const Record& record : records_) {
    arrays.items.push_back(record.item);
    arrays.calls.push_back(record.call);
    arrays.members.push_back(record.member != no_member ? record.member : 0);
    arrays.codes.push_back(record.code);
    arrays.details.push_back(record.detail);
  }
  return arrays;
}

bool is_stand_in(const ItemFailure& failure) { return failure.op == stand_in_op; }

void FailureList::add(std::uint64_t ticket, const Failures& failures) noexcept {
  leave_out(ticket, failures.left_out);
  try {
    if (failures.listed_count() != 0) runs_.push_back({ticket, failures.listed});
  } catch (const std::bad_alloc&) {
    leave_out(ticket, failures.listed_count());
  }
}

void FailureList::leave_out(std::uint64_t ticket, std::uint64_t count) noexcept {
  left_out_ += count;
  if (count != 0) last_left_out_ = std::max(last_left_out_, ticket);
}

std::vector<ItemFailure> FailureList::entries() && {
  std::ranges::sort(runs_, {}, &Run::ticket);
  std::vector<ItemFailure> entries;
  for (const Run& run : runs_) {
    const std::size_t before = entries.size();
    try {
      run.listed->put_into_words(run.ticket, entries);
    } catch (const std::bad_alloc&) {
      entries.resize(before);
      leave_out(run.ticket, run.listed->size());
    }
  }
  if (left_out_ != 0) {
    entries.push_back(stand_in(last_left_out_, left_out_,
                               fmt::format("{} left out of the list, to save memory; wait or report more often to see "
                                           "every failure",
                                           left_out_)));
  }
  return entries;
}

ItemError error_without_a_list() { return ItemError({stand_in(0, 0, "the host had no memory to list or count them")}); }

}  // namespace sheaf::detail
