#include "support/numbering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace sheaf::detail {

std::string ItemPlace::describe(std::string_view op) const {
  if (!member) return fmt::format("item {} ({})", item, op);
  return fmt::format("item {} ({}, member {} of add call {})", item, op, *member, call);
}

void Numbering::add(std::uint32_t first_index, std::uint32_t index_count, std::uint32_t member_count) {
  const ItemPlace place = place_of(first_index);
  calls_.push_back({first_index, index_count, static_cast<std::uint32_t>(place.item), member_count, place.call});
}

void Numbering::reorder(std::vector<std::uint32_t> order) {
  order_ = std::make_shared<const std::vector<std::uint32_t>>(std::move(order));
}

ItemPlace Numbering::place_of(std::size_t number) const noexcept {
  if (order_ && number < order_->size()) number = (*order_)[number];
  if (number >= first_member_number) {
    const std::size_t item = number - first_member_number;
    const auto after = std::ranges::upper_bound(calls_, item, {}, &BulkCall::first_item);
    if (after != calls_.begin()) return {item, after[-1].call, item - after[-1].first_item};
  }
  const auto after = std::ranges::upper_bound(calls_, number, {}, &BulkCall::first_index);
  if (after == calls_.begin()) return {number, number};
  const BulkCall& last = after[-1];
  const std::size_t into = number - last.first_index;
  if (into < last.index_count) return {last.first_item + into, last.call, into};
  const std::size_t singles = into - last.index_count;
  return {last.first_item + last.member_count + singles, last.call + 1 + singles};
}

}  // namespace sheaf::detail
