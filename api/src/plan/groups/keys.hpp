// Finds how a group's members depend on each other from their numbers, without looking at an address.
//
// A member's *key* is the number of its outputs in their sets. If those sets are disjoint, and the inputs lie
// elsewhere, two members depend on each other just if their keys are equal. So the group's chains are its members
// sorted by key. Groups that meet only in members of one key each depend on each other key by key, and form a *bundle*.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "batch/items.hpp"
#include "sheaf/plugin/helpers/flat_array.hpp"

namespace sheaf::detail {

/// Borrows the arguments of the group whose item is at `index`.
struct GroupView {
  GroupView(const Items& items, std::uint32_t index);

  const Op* op;
  std::uint32_t size;
  std::span<const sheaf_operand> wholes;
  std::span<const SetColumn> sets;
  std::vector<sheaf_operand> elements;  ///< Those that hold single coefficients.
  std::uint64_t writes = 0;

  /// The first output. Where that is no set, all members have one key.
  [[nodiscard]] const SetColumn& keys() const;
};

/// True if the keys tell all of the group's dependencies, and no member's operands can overlap unless the first's do.
bool is_keyed(const GroupView& group);

/// Owns the arrays of a sheaf_group.
struct GroupChains {
  plugin::FlatArray<std::uint32_t> order;
  plugin::FlatArray<std::uint32_t> starts;
  std::uint32_t count = 0;
};

/// Keyed groups, in the order that they run.
class Bundle {
 public:
  explicit Bundle(GroupView first);

  /// Takes the next group if it depends on the others only key by key, and has about the same keys.
  bool take(GroupView next);

  /// For each group, with one chain for each key.
  [[nodiscard]] std::vector<GroupChains> chains() const;

 private:
  struct KeyRange {
    std::uint32_t begin;
    std::uint32_t end;
    bool is_exact;  ///< A group has each of these once, in order, and so needs no arrays.
  };

  static KeyRange range_of(const GroupView& group);

  std::vector<GroupView> groups_;
  KeyRange keys_;
};

}  // namespace sheaf::detail
