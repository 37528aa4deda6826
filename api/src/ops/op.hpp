// The descriptor of an op: all that validation and scheduling know about it.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sheaf/plugin/batch.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {

/// In each mask, bit i stands for operand i.
struct Op {
  using Names = std::span<const std::string_view>;

  std::string_view name;
  std::uint32_t number = 0;
  Names operands;  ///< Their names, in order. An item has exactly these, and so with its integers and reals.
  Names integers{};
  Names reals{};
  std::uint64_t writes = 0;    ///< The others are read.
  std::uint64_t optional = 0;  ///< These may be absent.
  std::uint64_t indices = 0;   ///< These are i32 or i64.
  std::uint64_t any_type = 0;  ///< The types of these are for `check` to judge.
  bool element_wise = false;   ///< An output may be the identical view of an input.
  bool on_scalars = false;     ///< An output may be the very element that a real is.

  /// Refuses an item whose arguments do not go together. An Aggregate can pass any matrix and any integer, whatever the
  /// op's struct allows. Bounds, overlap, and the types of data and indices are checked for every op alike.
  void (*check)(const Op& op, const plugin::Item& item) = nullptr;
  /// For an op whose items write only some of `writes`. It is called after `check`.
  std::uint64_t (*writes_of)(const plugin::Item& item) = nullptr;
  /// Words a failure that a backend reported with no message, so that it reads the same on all of them.
  std::string (*explain)(const plugin::Failure& failure) = nullptr;
  /// The op that backends are given instead, if its items have the same form and meaning.
  const Op* runs_as = nullptr;

  /// The operands that hold data, in a type that the backend lists. The last one present gives the item its type.
  [[nodiscard]] std::uint64_t data() const { return ~(indices | any_type); }

  template <class... Args>
  [[noreturn, gnu::cold]] void refuse(std::size_t item, ErrorCode code, fmt::format_string<const Args&...> format,
                                      const Args&... args) const {
    fail(code, "item {} ({}): {}", item, name, fmt::format(format, args...));
  }

  // For `check`. Absent operands pass.

  /// Refuses data of more than one type.
  void check_one_type(const plugin::Item& item) const {
    for (const sheaf_operand& operand : item.operands()) {
      if (operand.type != static_cast<std::uint32_t>(item.type())) return check_one_data_type(item);
    }
  }
  /// The rest of that, for an item that has several types.
  void check_one_data_type(const plugin::Item& item) const;
  /// Refuses any of these operands that is not one column.
  void check_vectors(const plugin::Item& item, std::uint64_t mask) const;
};

/// What an item has room for.
inline constexpr std::size_t max_operand_count = 64;
inline constexpr std::size_t max_list_length = 255;

/// Says that a list, which `kind` names in the plural, should have from `least` to `most` entries.
std::string wrong_count(std::string_view kind, std::size_t count, std::size_t least, std::size_t most);

/// Why a plugin or a program cannot give an op this name. Empty if it can.
std::string problem_of_op_name(std::string_view name);

/// Describes an op of a plugin's. Its operands and reals are named by their places, and an item may have any of them.
Op plugin_op(std::string_view name, std::uint32_t number, std::uint64_t writes = 0);

constexpr bool has_bit(std::uint64_t mask, std::size_t bit) { return ((mask >> bit) & 1U) != 0; }

/// Sheaf's own ops, by number. Null where there is none.
extern const std::array<const Op*, 64> builtin_ops;

inline const Op* find_builtin_op(std::uint32_t number) {
  return number < builtin_ops.size() ? builtin_ops[number] : nullptr;
}

/// Null if no op of Sheaf's has the name.
const Op* find_builtin_op(std::string_view name);

}  // namespace sheaf::detail
