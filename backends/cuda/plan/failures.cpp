#include "plan/failures.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sheaf::cuda {
namespace {

constexpr std::size_t least_ring_slots = 65536;

}  // namespace

FailureRing::FailureRing(Context& context, std::size_t slots)
    : queue_(context.queue),
      capacity_(std::max(least_ring_slots, (slots < least_ring_slots ? 4 : 2) * (slots + 1))),
      memory_(context.allocate(capacity_ * sizeof(LoggedFailure), Context::From::pinned)) {
  std::memset(memory_.data(), 0, capacity_ * sizeof(LoggedFailure));
}

FailureLog FailureRing::next_log(std::size_t slots) {
  const std::uint64_t end = end_of_log(started_, slots);
  if (end - reported_ > capacity_) queue_.wait(last_ticket_);
  return log_before(end, slots);
}

void FailureRing::note_started(std::size_t slots, std::uint64_t ticket) noexcept {
  started_ = end_of_log(started_, slots);
  last_ticket_ = ticket;
}

void FailureRing::report_oldest(std::span<const FallibleItems> items, std::size_t slots,
                                const plugin::Submission& submission) noexcept {
  const std::uint64_t end = end_of_log(reported_, slots);
  FailureLog log = log_before(end, slots);
  if (std::exchange(*log.any_failed, 0) != 0) {
    for (const auto& [first, count, op] : items) {
      for (std::uint32_t item = first; item < first + count; ++item) {
        const LoggedFailure failure = std::exchange(*log.slots++, {});
        if (failure.code != ErrorCode{}) submission.fail(item, op, {failure.code, failure.detail});
      }
    }
  }
  reported_ = end;
}

std::uint64_t FailureRing::end_of_log(std::uint64_t position, std::size_t slots) const noexcept {
  const std::uint64_t left = capacity_ - position % capacity_;
  return position + (left > slots ? 0 : left) + slots + 1;
}

/// A log's first place holds its flag.
FailureLog FailureRing::log_before(std::uint64_t end, std::size_t slots) const noexcept {
  LoggedFailure* first = memory_.data<LoggedFailure>() + (end - slots - 1) % capacity_;
  return {reinterpret_cast<int*>(&first->code), first + 1};
}

}  // namespace sheaf::cuda
