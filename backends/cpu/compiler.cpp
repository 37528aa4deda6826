#include "compiler.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>
#include <vector>

namespace sheaf::cpu {
namespace {

/// Records chains into one stream, and cuts it into tasks between them. Threads use different ones, so each has its own
/// cache lines.
class alignas(128) StreamWriter {
 public:
  StreamWriter(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Scratch& scratch, int threads)
      : recorder(batch, scratch),
        encoders_(encoders),
        task_cost_(threads > 1 ? cost::of_task : std::numeric_limits<double>::infinity()) {}

  void record_items(std::uint32_t chain) {
    const plugin::Range positions = recorder.batch().positions_of(chain);
    end_task_if_due();
    recorder.start_chain(chain);
    for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
      prefetch_after(position);
      const plugin::Item item = recorder.batch().item_at(position);
      recorder.start_item(item.index(), position == positions.begin);
      encoders_[item.op()].item(item, recorder);
    }
  }

  void record_groups(std::span<const plugin::Group> groups, plugin::Range chains) {
    BundleWalker walker(groups, encoders_);
    while (chains.size() != 0) {
      end_task_if_due();
      chains.begin = walker.record_some(chains, recorder);
    }
  }

  /// Moves the tasks since the last call to `tasks`, and returns their cost.
  double take_tasks(std::size_t stream, std::vector<Task>& tasks) {
    end_task();
    for (const auto& [begin, end] : stretches_) tasks.push_back({stream, begin, end});
    stretches_.clear();
    return recorder.cost() - std::exchange(cost_taken_, recorder.cost());
  }

  Recorder recorder;

 private:
  /// A schedule may jump about in the batch. An item is fetched first, and later the operands that it points to.
  void prefetch_after(std::uint32_t position) const {
    constexpr std::uint32_t ahead = 12;
    const sheaf_batch& batch = recorder.batch().arrays();
    const std::uint32_t* order = batch.schedule.order;
    if (order == nullptr || position + 2 * ahead >= batch.item_count) return;
    __builtin_prefetch(&batch.items[order[position + 2 * ahead]]);
    const sheaf_item& item = batch.items[order[position + ahead]];
    for (const sheaf_operand& operand : std::span(batch.operands + item.first_operand, item.operand_count)) {
      __builtin_prefetch(&operand.address);
      __builtin_prefetch(&operand.buffer);
      asm volatile("");  // or g++ would find that this function does nothing, and drop its calls
    }
  }

  void end_task_if_due() {
    if (recorder.cost() - task_start_cost_ >= task_cost_) end_task();
  }

  void end_task() {
    const std::size_t end = recorder.close();
    if (end != task_start_) stretches_.emplace_back(std::exchange(task_start_, end), end);
    task_start_cost_ = recorder.cost();
  }

  std::span<const OpEncoders> encoders_;
  double task_cost_;
  std::vector<std::pair<std::size_t, std::size_t>> stretches_;
  std::size_t task_start_ = 0;
  double task_start_cost_ = 0;
  double cost_taken_ = 0;
};

/// The first of the chains that has at least `items` before it, which `count_before(chain)` gives.
template <class CountBefore>
std::uint32_t chain_after(plugin::Range chains, std::size_t items, const CountBefore& count_before) {
  while (chains.size() != 0) {
    const std::uint32_t middle = chains.begin + chains.size() / 2;
    if (count_before(middle) < items) {
      chains.begin = middle + 1;
    } else {
      chains.end = middle;
    }
  }
  return chains.begin;
}

/// The calling thread writes the first stream. Large groups and levels are dealt to a stream for each thread.
class Compiler {
 public:
  Compiler(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Threads& threads, int runners)
      : batch_(batch), encoders_(encoders), threads_(threads), runners_(runners) {
    can_share_items_ = std::ranges::all_of(std::span(batch.arrays().items, batch.size()), [&](const sheaf_item& item) {
      return item.is_group == 0 && encoders[item.op].is_thread_safe;
    });
    add_writers(1);
    writers_.front().recorder.stream().make_room(std::size_t{96} * batch.size());  // a guess, which saves growing
  }

  Program run() && {
    for (std::uint32_t level = 0; level < batch_.level_count(); ++level) record_level(batch_.chains_of(level));
    for (StreamWriter& writer : writers_) {
      program_.streams.push_back(std::move(writer.recorder.stream()));
      program_.thread_scratch_bytes = std::max(program_.thread_scratch_bytes, writer.recorder.thread_scratch_bytes());
      program_.moves.add(writer.recorder.moves());
      program_.operand_bytes += writer.recorder.bytes();
    }
    program_.scratch.allocate();
    return std::move(program_);
  }

 private:
  void add_writers(std::size_t count) {
    while (writers_.size() < count) writers_.emplace_back(batch_, encoders_, program_.scratch, runners_);
  }

  void record_level(plugin::Range chains) {
    program_.scratch.start_level();
    can_share_items_ ? record_items(chains) : record_in_turn(chains);
    const std::size_t first_task = program_.tasks.size();
    double level_cost = 0;
    for (std::size_t i = 0; i < writers_.size(); ++i) level_cost += writers_[i].take_tasks(i, program_.tasks);
    const std::size_t count = program_.tasks.size() - first_task;
    program_.stages.push_back(
        {first_task, count, count > 1 && level_cost >= cost::worth_sharing, program_.streamed.size()});
  }

  void record_in_turn(plugin::Range chains) {
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) {
      const plugin::Range positions = batch_.positions_of(chain);
      batch_.item_at(positions.begin).is_group() ? record_groups(positions) : writers_.front().record_items(chain);
    }
  }

  void record_items(plugin::Range chains) {
    const auto count_before = [&](std::uint32_t chain) {
      return chain == chains.begin ? 0 : batch_.positions_of(chain - 1).end - batch_.positions_of(chains.begin).begin;
    };
    deal(chains, count_before, [](StreamWriter& writer, plugin::Range own) {
      for (std::uint32_t chain = own.begin; chain < own.end; ++chain) writer.record_items(chain);
    });
  }

  void record_groups(plugin::Range positions) {
    std::vector<plugin::Group> groups;
    for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
      groups.emplace_back(batch_.arrays(), batch_.item_at(position).index());
    }
    if (batch_.arrays().runs_once != 0 && StreamedBundle::suits(groups, runners_)) return stream(groups);
    const auto count_before = [&](std::uint32_t chain) {
      std::size_t members = 0;
      for (const plugin::Group& group : groups) members += group.chain_start(chain);
      return members;
    };
    deal({0, groups.front().chain_count()}, count_before,
         [&](StreamWriter& writer, plugin::Range own) { writer.record_groups(groups, own); });
  }

  /// Cuts the chains into parts with equally many items, and calls `record(writer, part)` for each, side by side.
  template <class CountBefore, class RecordPart>
  void deal(plugin::Range chains, const CountBefore& count_before, const RecordPart& record) {
    constexpr std::size_t items_worth_a_thread = 8'192;
    const std::size_t items = count_before(chains.end);
    const std::size_t parts = std::clamp<std::size_t>(items / items_worth_a_thread, 1, threads_.count());
    add_writers(parts);
    threads_.for_each(static_cast<std::int64_t>(parts), [&](std::size_t part) {
      writers_[part].recorder.stream().make_room(64 * items / parts);  // a guess, as above
      const auto start_of = [&](std::size_t which) { return chain_after(chains, items * which / parts, count_before); };
      record(writers_[part], {start_of(part), start_of(part + 1)});
    });
  }

  void stream(std::span<const plugin::Group> groups) {
    program_.thread_buffers.resize(runners_);
    program_.streamed.push_back(
        std::make_unique<StreamedBundle>(batch_.arrays(), groups, encoders_, program_.thread_buffers));
    for (const plugin::Group& group : groups) {
      for (const sheaf_operand& whole : group.item().operands()) {
        program_.operand_bytes += elements_of(whole) * static_cast<double>(size_of(static_cast<DataType>(whole.type)));
      }
      const GroupScratch most = encoders_[group.item().op()].most_thread_scratch;
      if (most != nullptr) writers_.front().recorder.need_thread_scratch(most(group));
    }
  }

  const plugin::Batch& batch_;
  std::span<const OpEncoders> encoders_;
  Threads& threads_;
  int runners_;
  bool can_share_items_ = false;
  Program program_;
  std::deque<StreamWriter> writers_;
};

}  // namespace

Program compile_program(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Threads& threads,
                        int runners) {
  return Compiler(batch, encoders, threads, runners).run();
}

}  // namespace sheaf::cpu
