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

/// The first chain of the groups that has this many of their members before it.
std::uint32_t chain_after(std::span<const plugin::Group> groups, std::size_t members) {
  std::uint32_t low = 0;
  for (std::uint32_t high = groups.front().chain_count(); low < high;) {
    const std::uint32_t middle = low + (high - low) / 2;
    std::size_t before = 0;
    for (const plugin::Group& group : groups) before += group.chain_start(middle);
    if (before < members) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// The calling thread writes the first stream. Large groups are dealt to a stream for each thread.
class Compiler {
 public:
  Compiler(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Threads& threads, int runners)
      : batch_(batch), encoders_(encoders), threads_(threads), runners_(runners) {
    add_writers(1);
    writers_.front().recorder.stream().make_room(std::size_t{96} * batch.size());  // a guess, which saves growing
  }

  Program run() && {
    for (std::uint32_t level = 0; level < batch_.level_count(); ++level) record_level(batch_.chains_of(level));
    for (StreamWriter& writer : writers_) {
      program_.streams.push_back(std::move(writer.recorder.stream()));
      program_.thread_scratch_bytes = std::max(program_.thread_scratch_bytes, writer.recorder.thread_scratch_bytes());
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
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) {
      const plugin::Range positions = batch_.positions_of(chain);
      batch_.item_at(positions.begin).is_group() ? record_groups(positions) : writers_.front().record_items(chain);
    }
    const std::size_t first_task = program_.tasks.size();
    double level_cost = 0;
    for (std::size_t i = 0; i < writers_.size(); ++i) level_cost += writers_[i].take_tasks(i, program_.tasks);
    const std::size_t count = program_.tasks.size() - first_task;
    program_.stages.push_back(
        {first_task, count, count > 1 && level_cost >= cost::worth_sharing, program_.streamed.size()});
  }

  void record_groups(plugin::Range positions) {
    constexpr std::size_t members_worth_a_thread = 8'192;
    std::vector<plugin::Group> groups;
    std::size_t members = 0;
    for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
      members += groups.emplace_back(batch_.arrays(), batch_.item_at(position).index()).size();
    }
    if (batch_.arrays().runs_once != 0 && StreamedBundle::suits(groups)) return stream(groups);
    const std::size_t parts = std::clamp<std::size_t>(members / members_worth_a_thread, 1, threads_.count());
    add_writers(parts);
    threads_.for_each(static_cast<std::int64_t>(parts), [&](std::size_t part) {
      writers_[part].recorder.stream().make_room(64 * members / parts);  // a guess, as above
      const auto start_of = [&](std::size_t which) { return chain_after(groups, members * which / parts); };
      writers_[part].record_groups(groups, {start_of(part), start_of(part + 1)});
    });
  }

  void stream(std::span<const plugin::Group> groups) {
    program_.thread_buffers.resize(runners_);
    program_.streamed.push_back(
        std::make_unique<StreamedBundle>(batch_.arrays(), groups, encoders_, program_.thread_buffers));
    program_.operand_bytes = std::numeric_limits<double>::infinity();  // so many members hardly fit the cache
    for (const plugin::Group& group : groups)
      writers_.front().recorder.need_thread_scratch(encoders_[group.item().op()].most_thread_scratch);
  }

  const plugin::Batch& batch_;
  std::span<const OpEncoders> encoders_;
  Threads& threads_;
  int runners_;
  Program program_;
  std::deque<StreamWriter> writers_;
};

}  // namespace

Program compile_program(const plugin::Batch& batch, std::span<const OpEncoders> encoders, Threads& threads,
                        int runners) {
  return Compiler(batch, encoders, threads, runners).run();
}

}  // namespace sheaf::cpu
