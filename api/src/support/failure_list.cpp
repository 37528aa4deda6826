#include "support/failure_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <string>
#include <utility>

namespace sheaf::detail {
namespace {

constexpr const char* stand_in_op = "unknown";

ItemFailure stand_in(std::uint64_t ticket, std::uint64_t count, std::string message) {
  return {ticket, 0, stand_in_op, ErrorCode::out_of_memory, static_cast<std::int64_t>(count), std::move(message)};
}

}  // namespace

bool is_stand_in(const ItemFailure& failure) { return failure.op == stand_in_op; }

void FailureList::add(std::uint64_t ticket, const Failures& failures) noexcept {
  std::uint64_t left_out = failures.count();
  try {
    if (failures.listed) listed_.insert(listed_.end(), failures.listed->begin(), failures.listed->end());
    left_out = failures.left_out;
  } catch (const std::bad_alloc&) {  // appending has then changed nothing
  }
  left_out_ += left_out;
  if (left_out != 0) last_left_out_ = std::max(last_left_out_, ticket);
}

std::vector<ItemFailure> FailureList::entries() && {
  const auto place = [](const ItemFailure& failure) { return std::pair(failure.event, failure.item); };
  if (!std::ranges::is_sorted(listed_, {}, place)) std::ranges::sort(listed_, {}, place);
  if (left_out_ != 0) {
    listed_.push_back(stand_in(last_left_out_, left_out_,
                               fmt::format("{} left out of the list, to save memory; wait or report more often to see "
                                           "every failure",
                                           left_out_)));
  }
  return std::move(listed_);
}

ItemError error_without_a_list() { return ItemError({stand_in(0, 0, "the host had no memory to list or count them")}); }

}  // namespace sheaf::detail
