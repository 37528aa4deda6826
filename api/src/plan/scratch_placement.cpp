#include "plan/scratch_placement.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "sheaf/plugin/batch.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {
namespace {

/// An operand or a coefficient that lies in scratch.
struct ScratchUse {
  Interval bytes;
  std::uint64_t* address;  ///< In the placement.
  std::uint32_t position;
  std::uint32_t chain;
};

/// Scratch whose uses overlap, and so must move as one.
struct ScratchBlock {
  Interval bytes;
  std::span<const ScratchUse> uses;
  std::uint32_t first_position;
  std::uint32_t last_position;
  bool in_one_chain = true;
  std::pair<std::uint64_t, std::uint64_t> slot{};  ///< Its size, and its offset in the plan's memory.
};

/// In the order of their addresses.
std::vector<ScratchUse> scratch_uses(const sheaf_batch& arrays, const Placement& placement, MovedArguments& moved) {
  const plugin::Batch batch(arrays);
  std::vector<ScratchUse> uses;
  for (std::uint32_t chain = 0; chain < arrays.schedule.chain_count; ++chain) {
    const plugin::Range positions = batch.positions_of(chain);
    for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
      const sheaf_item& item = arrays.items[batch.item_at(position).index()];
      const auto note = [&](auto& argument, const Interval& bytes) {
        if (argument.address == 0 || !placement.storages[argument.buffer]->is_scratch()) return;
        uses.push_back({bytes, &argument.address, position, chain});
      };
      for (sheaf_operand& x : std::span(moved.operands.data() + item.first_operand, item.operand_count))
        note(x, bounds_of(x));
      for (sheaf_real& x : std::span(moved.reals.data() + item.first_real, item.real_count)) {
        note(x, {x.address, x.address + size_of(static_cast<DataType>(x.type))});
      }
    }
  }
  std::ranges::sort(uses, {}, [](const ScratchUse& use) { return use.bytes.begin; });
  return uses;
}

std::vector<ScratchBlock> scratch_blocks(std::span<const ScratchUse> uses) {
  std::vector<ScratchBlock> blocks;
  for (const ScratchUse& use : uses) {
    if (blocks.empty() || !blocks.back().bytes.meets(use.bytes)) {
      blocks.push_back({use.bytes, {&use, 1}, use.position, use.position});
      continue;
    }
    ScratchBlock& block = blocks.back();
    block.bytes = hull_of(block.bytes, use.bytes);
    block.uses = {block.uses.data(), block.uses.size() + 1};
    block.first_position = std::min(block.first_position, use.position);
    block.last_position = std::max(block.last_position, use.position);
    block.in_one_chain &= use.chain == block.uses.front().chain;
  }
  return blocks;
}

/// Hands out slots of the plan's memory while the schedule is walked in order. A slot that a block has finished with
/// serves the later items of its chain at once, if no other chain used that block, and any item of a later level.
class ScratchSlots {
 public:
  void acquire(ScratchBlock& block) {
    const std::uint64_t size = size_class(block.bytes.size());
    if (block.in_one_chain && take_from(of_chain_, size, block)) return;
    if (!take_from(free_, size, block)) block.slot = {size, std::exchange(end_, end_ + size)};
    level_bytes_ += block.slot.first;
  }

  void release(const ScratchBlock& block) { (block.in_one_chain ? of_chain_ : of_level_).insert(block.slot); }

  void end_chain() {
    of_level_.merge(of_chain_);
    ++chains_;
  }

  void end_level() {
    free_.merge(of_level_);
    chains_ = level_bytes_ = 0;
  }

  /// True if the level has enough chains for the device, and ending it would now save memory that matters.
  [[nodiscard]] bool level_is_full(std::size_t enough_chains) const {
    constexpr std::uint64_t enough_bytes = 4 << 20;
    return chains_ >= enough_chains && of_level_.size() >= enough_chains && level_bytes_ >= enough_bytes;
  }

  [[nodiscard]] std::uint64_t bytes() const { return end_; }

 private:
  using BySize = std::multimap<std::uint64_t, std::uint64_t>;

  /// Whole cache lines, and at most four sizes between two powers of 2, so that ragged blocks find slots that fit.
  static std::uint64_t size_class(std::uint64_t bytes) {
    const std::uint64_t step = std::max<std::uint64_t>(64, std::bit_floor(bytes) / 4);
    return (bytes + step - 1) / step * step;
  }

  static bool take_from(BySize& slots, std::uint64_t size, ScratchBlock& block) {
    const auto slot = slots.lower_bound(size);
    if (slot == slots.end()) return false;
    block.slot = *slot;
    slots.erase(slot);
    return true;
  }

  BySize free_;
  BySize of_level_;  // free once the level has ended
  BySize of_chain_;  // free for the rest of the chain
  std::uint64_t end_ = 0;
  std::uint64_t chains_ = 0;       // of this level
  std::uint64_t level_bytes_ = 0;  // that it has taken
};

/// So many chains in a level keep the device busy, with room to balance them.
std::size_t enough_chains_for(const Device& device) {
  if (device.one_at_a_time()) return 1;
  return device.host_addressable() ? std::size_t{64} * std::max(1U, std::thread::hardware_concurrency()) : 1U << 16U;
}

std::vector<ScratchBlock*> sorted_by(std::vector<ScratchBlock>& blocks, std::uint32_t ScratchBlock::*position) {
  std::vector<ScratchBlock*> sorted;
  sorted.reserve(blocks.size());
  for (ScratchBlock& block : blocks) sorted.push_back(&block);
  std::ranges::stable_sort(sorted, {}, position);
  return sorted;
}

/// Gives each block its slot, and returns the schedule's new levels.
std::vector<std::uint32_t> assign_slots(const plugin::Batch& batch, std::vector<ScratchBlock>& blocks,
                                        std::size_t enough_chains, ScratchSlots& slots) {
  const std::vector<ScratchBlock*> by_first = sorted_by(blocks, &ScratchBlock::first_position);
  const std::vector<ScratchBlock*> by_last = sorted_by(blocks, &ScratchBlock::last_position);
  auto starting = by_first.begin();
  auto ending = by_last.begin();
  std::vector<std::uint32_t> level_starts{0};
  for (std::uint32_t level = 0; level < batch.level_count(); ++level) {
    const plugin::Range chains = batch.chains_of(level);
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) {
      const plugin::Range positions = batch.positions_of(chain);
      for (std::uint32_t at = positions.begin; at < positions.end; ++at) {
        for (; starting != by_first.end() && (*starting)->first_position == at; ++starting) slots.acquire(**starting);
        for (; ending != by_last.end() && (*ending)->last_position == at; ++ending) slots.release(**ending);
      }
      slots.end_chain();
      if (chain + 1 != chains.end && !slots.level_is_full(enough_chains)) continue;
      slots.end_level();
      level_starts.push_back(chain + 1);
    }
  }
  return level_starts;
}

}  // namespace

void place_scratch(const Items& items, const std::shared_ptr<Device>& device, Schedule& schedule,
                   Placement& placement) {
  sheaf_batch arrays = items.view();
  arrays.schedule = schedule.view();
  const auto moved = std::make_shared<MovedArguments>(MovedArguments{items.operands, items.reals});
  placement.arguments = moved;
  const std::vector<ScratchUse> uses = scratch_uses(arrays, placement, *moved);
  std::vector<ScratchBlock> blocks = scratch_blocks(uses);
  ScratchSlots slots;
  schedule.level_starts = assign_slots(plugin::Batch(arrays), blocks, enough_chains_for(*device), slots);

  const auto bytes = static_cast<std::int64_t>(std::min(slots.bytes(), buffer_bytes_limit));
  placement.scratch = std::make_shared<Storage>(
      Allocation::allocate(device, checked_bytes(DataType::u8, bytes), /*zeroed=*/false), DataType::u8, bytes);
  for (const ScratchBlock& block : blocks) {
    const std::uint64_t start = placement.scratch->address_of(static_cast<std::int64_t>(block.slot.second));
    for (const ScratchUse& use : block.uses) *use.address += start - block.bytes.begin;
  }
  std::erase_if(placement.outputs, [](const Output& output) { return output.storage->is_scratch(); });
  std::ranges::replace_if(placement.storages, &Storage::is_scratch, placement.scratch);
}

}  // namespace sheaf::detail
