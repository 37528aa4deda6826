// The descriptor of an op: all that validation and scheduling know about it.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sheaf/ops/schema.hpp"
#include "sheaf/plugin/batch.hpp"
#include "support/fail.hpp"
#include "support/numbering.hpp"

namespace sheaf::detail {

/// What is wrong with one item. It becomes a plain Error, with the item's place, before a program sees it.
struct Refusal : Error {
  Refusal(ErrorCode error_code, std::size_t item_number, std::string_view op_name, const std::string& problem)
      : Error(error_code, problem), number(item_number), op(op_name) {}

  std::size_t number;
  std::string op;
};

/// Returns what `check` does, and gives a Refusal's item its place.
template <class Check>
auto naming_items(const Numbering& numbering, Check check) try {
  return check();
} catch (const Refusal& refusal) {
  fail(refusal.code(), "{}: {}", numbering.place_of(refusal.number).describe(refusal.op), refusal.what());
}

/// Two dimensions of an item's operands that must be equal, if both operands are present.
struct SizeRule {
  struct Dimension {
    std::uint8_t operand = 0;
    bool is_cols = false;
  };

  Dimension one;
  Dimension other;
  bool is_unit = false;  ///< `one` must be 1 instead.
};

/// Those of Sheaf's ops are made from their schemas, one for each type signature. In each mask, bit i stands for
/// operand i.
struct Op {
  using Names = std::span<const std::string_view>;

  /// What a schema cannot state. Each may be null.
  struct Extras {
    /// Refuses an item that follows the schema, but whose arguments still do not go together.
    void (*check)(const Op& op, const plugin::Item& item) = nullptr;
    /// Words a failure that a backend reported with no message, so that it reads the same on all of them.
    std::string (*explain)(const plugin::Failure& failure) = nullptr;
    /// For an op whose items write only some of `writes`. It is called after `check`.
    std::uint64_t (*writes_of)(const plugin::Item& item) = nullptr;
  };

  std::string_view name;
  std::uint32_t number = 0;
  Names operands;  ///< Their names, in order. An item has exactly these, and so with its integers and reals.
  Names integers{};
  Names reals{};
  std::uint64_t writes = 0;                  ///< The others are read.
  std::uint64_t optional = 0;                ///< These may be absent.
  std::uint64_t listed = ~std::uint64_t{0};  ///< These must have a type that the backend lists.
  std::uint64_t typing = ~std::uint64_t{0};  ///< The last of these that is present gives the item its type.
  schema::InPlace in_place = schema::InPlace::never;

  // Only Sheaf's ops have the rest.
  const schema::Schema* schema = nullptr;
  const schema::TypeSignature* signature = nullptr;
  std::span<const SizeRule> sizes{};
  Extras extras{};
  /// The op that backends are given instead, since its items have the same form and meaning.
  std::optional<std::uint32_t> runs_as{};

  template <class... Args>
  [[noreturn, gnu::cold]] void refuse(std::size_t item, ErrorCode code, fmt::format_string<const Args&...> format,
                                      const Args&... args) const {
    throw Refusal(code, item, name, fmt::format(format, args...));
  }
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

/// Sheaf's own ops, by number. One with no name is none.
extern const std::array<Op, 64> builtin_ops;

inline const Op* find_builtin_op(std::uint32_t number) {
  return number < builtin_ops.size() && !builtin_ops[number].name.empty() ? &builtin_ops[number] : nullptr;
}

/// The descriptor of the op's first signature. Null if no op of Sheaf's has the name.
const Op* find_builtin_op(std::string_view name);

}  // namespace sheaf::detail
