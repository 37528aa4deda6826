// Describing an op of a plugin's own, and checking its items.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/error.hpp"
#include "sheaf/plugin/item_check.hpp"

namespace sheaf::plugin {

/// Programs name it in an Aggregate. The host checks an item's bounds, types and overlaps, and that it has no more
/// arguments than these; `validate` does the rest.
struct OwnOp {
  const char* name = nullptr;     ///< "owner.op". It must live as long as the backend.
  std::vector<DataType> types{};  ///< Every type that any operand may have, those of indices too. At least one.
  std::uint8_t operands = 0;      ///< At most 64.
  std::uint64_t writes = 0;       ///< Bit i is set if the op writes operand i. It may read any operand.
  std::uint8_t shapes = 0;
  std::uint8_t integers = 0;
  std::uint8_t arrays = 0;
  std::uint32_t max_array_length = 0;
  std::uint8_t reals = 0;
  bool optional_arguments = false;  ///< An item may have fewer arguments, and absent operands.
  bool mixed_types = false;         ///< An item's operands may differ in type.
  /// Throws if an item's arguments do not go together: an Error, or a standard exception for `invalid_argument`. Any
  /// thread may call it.
  ItemCheck<Item> check{};

  /// The entry for AggregateExecutor::ops. Numbers start at SHEAF_OP_FIRST_PRIVATE.
  [[nodiscard]] sheaf_op listed_as(std::uint32_t number) const {
    sheaf_op op = supported_op(number, types);
    op.name = name;
    op.writes = writes;
    op.max_operands = operands;
    op.max_shapes = shapes;
    op.max_integers = integers;
    op.max_arrays = arrays;
    op.max_array_length = max_array_length;
    op.max_reals = reals;
    return op;
  }

  /// Call it from `compile`, for each item of the op. Throws an Error that names the item and the op.
  void validate(const Item& item) const {
    try {
      if (!optional_arguments) require_all_arguments(item);
      if (!mixed_types) require_one_type(item);
      check(item);
    } catch (const Error& error) {
      throw naming(item, error.code(), error);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      throw naming(item, ErrorCode::invalid_argument, error);
    }
  }

 private:
  [[nodiscard]] Error naming(const Item& item, ErrorCode code, const std::exception& cause) const {
    return {code, "item " + std::to_string(item.index()) + " (" + name + "): " + cause.what()};
  }

  [[noreturn]] static void refuse(const std::string& problem) { throw Error(ErrorCode::invalid_argument, problem); }

  static void require_count(const char* kind, std::size_t count, std::size_t wanted) {
    if (count == wanted) return;
    refuse(std::string("the number of ") + kind + " is " + std::to_string(count) + "; the op takes " +
           std::to_string(wanted));
  }

  void require_all_arguments(const Item& item) const {
    for (std::size_t i = 0; i < operands; ++i) {
      if (!item.has(i)) refuse("argument " + std::to_string(i) + " is absent, but the op needs it");
    }
    require_count("shapes", item.shapes().size(), shapes);
    require_count("index arguments", item.integers().size(), integers);
    require_count("integer arrays", item.array_count(), arrays);
    require_count("real arguments", item.reals().size(), reals);
  }

  static void require_one_type(const Item& item) {
    for (std::size_t i = 0; i < item.operands().size(); ++i) {
      const auto type = static_cast<DataType>(item.operands()[i].type);
      if (!item.has(i) || type == item.type()) continue;
      refuse("argument " + std::to_string(i) + " is " + std::string(name_of(type)) + " but the last is " +
             std::string(name_of(item.type())) + "; they must have one type");
    }
  }
};

}  // namespace sheaf::plugin
