#include "plan/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "plan/bundles.hpp"
#include "plan/rounds.hpp"
#include "sheaf/plugin/error.hpp"
#include "sheaf/plugin/group.hpp"

namespace sheaf::cuda {
namespace {

[[noreturn]] void refuse_op(const plugin::Item& item) {
  const std::string what = item.op() == SHEAF_OP_HOST_FUNCTION ? "a host function" : fmt::format("op {}", item.op());
  throw plugin::Error(ErrorCode::unsupported,
                      fmt::format("item {} is {}, which a card cannot run", item.index(), what));
}

class Compiler {
 public:
  Compiler(const plugin::Batch& batch, std::span<const Encoder> encoders, Context& context)
      : batch_(batch),
        encoders_(encoders),
        multiprocessors_(context.device.card().multiprocessors),
        recorder_(batch, recording_, context.constant_space),
        launches_(context.device.kernels().variants, multiprocessors_),
        bundles_(context, recorder_, launches_, columns_) {
    recording_.records.make_room(std::size_t{96} * batch.size());  // a guess, which saves growing step by step
  }

  Program run() && {
    for (std::uint32_t level = 0; level < batch_.level_count(); ++level) add_level(batch_.chains_of(level));
    return {std::move(recording_), std::move(launches_).finish(), std::move(columns_)};
  }

 private:
  void add_level(plugin::Range chains) {
    recorder_.start_level();
    std::size_t bundles = 0;
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain)
      bundles += batch_.item_at(batch_.positions_of(chain).begin).is_group() ? 1 : 0;
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) {
      const plugin::Range positions = batch_.positions_of(chain);
      batch_.item_at(positions.begin).is_group() ? add_groups(positions, bundles) : record_items(positions);
    }
    const std::span<const Piece> pieces = recorder_.pieces();
    if (std::ranges::all_of(pieces, &Piece::starts_chain)) return launches_.end_round(pieces);
    for (const Round& round : cut_into_rounds(pieces, multiprocessors_)) launches_.end_round(round);
  }

  void record_items(plugin::Range positions) {
    recorder_.start_chain();
    for (std::uint32_t at = positions.begin; at < positions.end; ++at) record_item(batch_.item_at(at));
  }

  void record_item(const plugin::Item& item) {
    recorder_.start_item();
    if (item.op() >= encoders_.size() || encoders_[item.op()] == nullptr) refuse_op(item);
    encoders_[item.op()](item, recorder_);
  }

  void add_groups(plugin::Range positions, std::size_t bundles_in_level) {
    std::vector<plugin::Group> groups;
    std::deque<plugin::GroupMembers> members;
    for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
      members.emplace_back(groups.emplace_back(batch_.arrays(), batch_.item_at(position).index()));
    }
    if (const std::optional<std::vector<std::uint32_t>> left = bundles_.add(groups, bundles_in_level)) {
      for (const std::uint32_t chain : *left) record_members(members, chain);
    } else {
      for (std::uint32_t chain = 0; chain < groups.front().chain_count(); ++chain) record_members(members, chain);
    }
  }

  /// The chains with this number, of all the groups, become one chain.
  void record_members(std::deque<plugin::GroupMembers>& groups, std::uint32_t chain) {
    recorder_.start_chain();
    for (plugin::GroupMembers& members : groups) {
      const plugin::Range own = members.group().positions_of(chain);
      for (std::uint32_t at = own.begin; at < own.end; ++at) record_item(members[members.group().member_at(at)]);
    }
  }

  const plugin::Batch& batch_;
  std::span<const Encoder> encoders_;
  int multiprocessors_;
  Recording recording_;
  std::vector<ColumnCache::Copy> columns_;
  Recorder recorder_;
  LaunchPlanner launches_;
  BundlePlanner bundles_;
};

}  // namespace

std::uint64_t Recorder::place_of(std::uint64_t address) const {
  const std::optional<std::uint32_t> offset = constants_.offset_of(address);
  return offset ? *offset + 1 : address;
}

Program compile_program(const plugin::Batch& batch, std::span<const Encoder> encoders, Context& context) {
  return Compiler(batch, encoders, context).run();
}

}  // namespace sheaf::cuda
