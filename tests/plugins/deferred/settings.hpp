// The options that make the deferred backend differ or misbehave.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "probe.hpp"
#include "sheaf/plugin/backend.hpp"

namespace sheaf::deferred {

/// Each field is the option of that name.
struct Settings {
  explicit Settings(const plugin::KeyValues& options);

  std::optional<std::uint64_t> shuffle;  ///< Seeds the order of a level's chains, which is otherwise reversed.
  bool one_at_a_time;
  bool host_addressable;                    ///< Its addresses are pointers after all.
  bool exchanges;                           ///< Adopts memory, and is DLPack's device 3 of type kDLExtDev.
  std::set<std::uint32_t> fail_items;       ///< Apart by spaces. In every batch, these fail with 100 + their number.
  std::optional<std::uint64_t> without_op;  ///< An op's number.
  std::string without_type;                 ///< A type's name, such as "f64".
  std::string own_op;                       ///< A name to list as the plugin's own op.
  std::string throw_in;                     ///< "open", "allocate", "read", "write", "compile", "run" or "wait"; once.
  std::string throw_kind;                   ///< "error", "lost", "long", "bad_alloc", "std", or else an int is thrown.
  Probe* probe;
};

/// Throws what the option "throw_kind" names.
[[noreturn]] void throw_kind(const std::string& kind);

}  // namespace sheaf::deferred
