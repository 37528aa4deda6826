// What a Matrices handle points to.
#pragma once

#include <memory>

#include "device/storage.hpp"
#include "sets/members.hpp"
#include "sheaf/matrices.hpp"
#include "support/access.hpp"

namespace sheaf::detail {

/// Does not change once made.
struct SetState {
  DataBuffer buffer;  ///< Empty for scratch.
  std::shared_ptr<Storage> storage;
  Region region;
  SetColumn column;
  bool is_conjugated = false;

  [[nodiscard]] Matrix member(std::size_t number) const {
    return Access::conjugated_if(is_conjugated, Access::matrix(region, column.at(number)));
  }
  /// A vector that covers all members.
  [[nodiscard]] Matrix whole() const {
    const Interval cover = column.cover();
    const auto length = static_cast<std::int64_t>(cover.size());
    return Access::conjugated_if(is_conjugated,
                                 Access::vector(region, length, static_cast<std::int64_t>(cover.begin), 1));
  }
};

/// The region must hold the column's members. `buffer` is its handle, unless it is scratch.
Matrices set_handle(DataBuffer buffer, const Region& region, SetColumn column, bool is_conjugated = false);

/// Refuses an empty handle.
inline const SetState& state_of(const Matrices& set) { return held(Access::state(set), "Matrices"); }

inline Region region_of(const DataBuffer& buffer) { return Access::region(buffer.vector(0)); }

}  // namespace sheaf::detail
