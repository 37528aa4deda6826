#include "plan/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <utility>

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

void record_item(const plugin::Item& item, std::span<const Encoder> encoders, Recorder& recorder) {
  recorder.start_item();
  if (item.op() >= encoders.size() || encoders[item.op()] == nullptr) refuse_op(item);
  encoders[item.op()](item, recorder);
}

/// The chains with one number, of all these groups, become one chain.
void record_groups(const plugin::Batch& batch, plugin::Range positions, std::span<const Encoder> encoders,
                   Recorder& recorder) {
  std::deque<plugin::GroupMembers> groups;
  for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
    groups.emplace_back(plugin::Group(batch.arrays(), batch.item_at(position).index()));
  }
  for (std::uint32_t chain = 0; chain < groups.front().group().chain_count(); ++chain) {
    recorder.start_chain();
    for (plugin::GroupMembers& members : groups) {
      const plugin::Range own = members.group().positions_of(chain);
      for (std::uint32_t at = own.begin; at < own.end; ++at)
        record_item(members[members.group().member_at(at)], encoders, recorder);
    }
  }
}

void record_level(const plugin::Batch& batch, std::uint32_t level, std::span<const Encoder> encoders,
                  Recorder& recorder) {
  recorder.start_level();
  const plugin::Range chains = batch.chains_of(level);
  for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) {
    const plugin::Range positions = batch.positions_of(chain);
    if (batch.item_at(positions.begin).is_group()) {
      record_groups(batch, positions, encoders, recorder);
      continue;
    }
    recorder.start_chain();
    for (std::uint32_t at = positions.begin; at < positions.end; ++at)
      record_item(batch.item_at(at), encoders, recorder);
  }
}

}  // namespace

std::uint64_t Recorder::place_of(std::uint64_t address) const {
  const std::optional<std::uint32_t> offset = constants_.offset_of(address);
  return offset ? *offset + 1 : address;
}

Program compile_program(const plugin::Batch& batch, std::span<const Encoder> encoders, const Context& context) {
  Recording recording;
  recording.records.make_room(std::size_t{96} * batch.size());  // a guess, which saves growing step by step
  Recorder recorder(batch, recording, context.constant_space);
  LaunchPlanner planner;
  for (std::uint32_t level = 0; level < batch.level_count(); ++level) {
    record_level(batch, level, encoders, recorder);
    const std::span<const Piece> pieces = recorder.pieces();
    if (std::ranges::all_of(pieces, &Piece::starts_chain)) {
      planner.add_round(pieces);
    } else {
      for (const Round& round : cut_into_rounds(pieces, context.device.card().multiprocessors))
        planner.add_round(round);
    }
  }
  return {std::move(recording), std::move(planner).finish()};
}

}  // namespace sheaf::cuda
