// What each chain of a bundle asks of its team.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/module.hpp"
#include "sheaf/plugin/group.hpp"
#include "sheaf/plugin/helpers/flat_array.hpp"

namespace sheaf::cuda {

class ChainNeeds {
 public:
  explicit ChainNeeds(std::uint32_t chains);

  /// Adds the group's members to their chains. The table's columns are the host's.
  void add(const plugin::Group& group, const GroupTable& table, const MemberVariant& variant);

  [[nodiscard]] std::span<const MemberNeeds> of_chains() const { return {chains_.data(), chains_.size()}; }

 private:
  plugin::FlatArray<MemberNeeds> chains_;
};

}  // namespace sheaf::cuda
