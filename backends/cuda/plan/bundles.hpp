// Groups whose members the card reads from their columns. kernels/core/members.hpp gives the idea.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/core/recorder.hpp"
#include "plan/launches.hpp"
#include "runtime/context.hpp"
#include "sheaf/plugin/group.hpp"

namespace sheaf::cuda {

class BundlePlanner {
 public:
  /// `columns` gets the copies that the plan must keep.
  BundlePlanner(Context& context, Recorder& recorder, LaunchPlanner& launches, std::vector<ColumnCache::Copy>& columns)
      : context_(context), recorder_(recorder), launches_(launches), columns_(columns) {}

  /// Adds a launch for the groups of one chain of the schedule, and uploads the columns that the card lacks. Returns
  /// the chains of theirs that still need records. Nothing, if all do: the members are few, or no variant takes their
  /// ops.
  [[nodiscard]] std::optional<std::vector<std::uint32_t>> add(std::span<const plugin::Group> groups,
                                                              std::size_t bundles_in_level);

 private:
  [[nodiscard]] GroupTable table_of(const plugin::Group& group) const;
  void move_to_card(const plugin::Group& group, GroupTable& table);
  void move_to_card(sheaf_column& column, std::uint32_t members);
  template <class T>
  [[nodiscard]] const T* copy_of(std::uint64_t id, const T* array, std::size_t count);

  Context& context_;
  Recorder& recorder_;
  LaunchPlanner& launches_;
  std::vector<ColumnCache::Copy>& columns_;
};

}  // namespace sheaf::cuda
