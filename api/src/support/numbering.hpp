// From the numbers that a plugin knows items by, to those that the program does.
//
// A group is one item to the plugin, and as many as it has members to the program. So the two counts part ways.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf::detail {

/// As in ItemFailure.
struct ItemPlace {
  std::size_t item = 0;
  std::size_t call = 0;
  std::optional<std::size_t> member{};

  /// "item 5 (gemm)", or "item 5 (gemm, member 2 of add call 1)".
  [[nodiscard]] std::string describe(std::string_view op) const;
};

class Numbering {
 public:
  /// The members of groups are numbered from here, by their places in the program's count. No item's index is as high.
  static constexpr std::uint32_t first_member_number = 1U << 30U;

  /// One call of `add` that took sets or arrays.
  struct BulkCall {
    std::uint32_t first_index;  ///< Among the plugin's items.
    std::uint32_t index_count;  ///< 1 for a group, and `member_count` if the members are items.
    std::uint32_t first_item;   ///< In the program's count.
    std::uint32_t member_count;
    std::size_t call;
  };

  /// Notes a call that came after all those noted so far.
  void add(std::uint32_t first_index, std::uint32_t index_count, std::uint32_t member_count);
  void clear() noexcept { calls_.clear(); }
  /// Notes that the plugin gets the items in this order, so that its item i is the batch's item `order[i]`.
  void reorder(std::vector<std::uint32_t> order);

  /// `number` is an item's index, which may be one past the last, or a member's number. A group is its first member.
  [[nodiscard]] ItemPlace place_of(std::size_t number) const noexcept;

  [[nodiscard]] const std::vector<BulkCall>& calls() const { return calls_; }

 private:
  std::vector<BulkCall> calls_;
  std::shared_ptr<const std::vector<std::uint32_t>> order_;  // null if it is the batch's own
};

}  // namespace sheaf::detail
