// Records the members of groups that run chain by chain.
#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "record.hpp"

namespace sheaf::cpu {

/// Takes a few chains at a time through all of the groups. Those are few enough that their data stays in the cache from
/// one group to the next, and enough that like items share records. It belongs to one thread at a time.
class BundleWalker {
 public:
  static constexpr std::uint32_t most_chains = 32;

  /// `encoders` is indexed by op number.
  BundleWalker(std::span<const plugin::Group> groups, std::span<const OpEncoders> encoders);

  /// Records the first few of these chains, and returns where those end. It allocates only if the stream must grow.
  std::uint32_t record_some(plugin::Range chains, Recorder& recorder);

 private:
  struct Cursor {
    Cursor(const plugin::Group& group, const OpEncoders& its_encoders)
        : members(group), odd_members(group), encoders(its_encoders) {}

    plugin::GroupMembers members;
    plugin::GroupMembers odd_members;  ///< For odd positions, so that two members can be at hand.
    const OpEncoders& encoders;
    Cursor* zeroing = nullptr;  ///< The group before, if this one's encoder records that too.
    bool is_left_to_next = false;
  };

  static void record_members(Cursor& cursor, plugin::Range chains, Recorder& recorder);

  std::deque<Cursor> cursors_;
  std::uint32_t width_ = 1;
};

}  // namespace sheaf::cpu
