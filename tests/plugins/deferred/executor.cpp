#include "executor.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <span>

#include "sheaf/plugin/batch_copy.hpp"
#include "sheaf/plugin/host_function.hpp"
#include "sheaf/plugin/reference.hpp"

namespace sheaf::deferred {
namespace {

template <class Argument>
void check_buffers(std::span<const Argument> arguments, const sheaf_batch& batch) {
  for (const Argument& argument : arguments) {
    if (argument.address == 0) continue;
    require(argument.buffer < batch.buffer_count && argument.address >= batch.buffers[argument.buffer].address,
            "an argument lies inside the buffer that it names");
  }
}

void check_arguments(const sheaf_batch& batch) {
  check_buffers<sheaf_operand>({batch.operands, batch.operand_count}, batch);
  check_buffers<sheaf_real>({batch.reals, batch.real_count}, batch);
  for (const sheaf_operand& operand : std::span(batch.operands, batch.operand_count)) {
    const bool empty = operand.rows == 0 || operand.cols == 0;
    require(empty == (operand.address == 0), "an operand has the address 0 if, and only if, it has no elements");
    require(operand.row_stride == 0 || (!empty && operand.rows > 1), "an unused row stride is 0");
    require(operand.col_stride == 0 || (!empty && operand.cols > 1), "an unused column stride is 0");
  }
}

/// The batch's items, level by level, with the chains of each level reversed or shuffled.
std::vector<std::uint32_t> running_order(const plugin::Batch& batch, Device& device) {
  std::mt19937_64 random(device.settings().shuffle.value_or(0));
  std::vector<std::uint32_t> order;
  std::uint32_t widest = 0;
  for (std::uint32_t level = 0; level < batch.level_count(); ++level) {
    std::vector<std::uint32_t> chains(batch.chains_of(level).size());
    std::iota(chains.rbegin(), chains.rend(), batch.chains_of(level).begin);
    if (device.settings().shuffle) std::shuffle(chains.begin(), chains.end(), random);
    for (const std::uint32_t chain : chains) {
      const plugin::Range positions = batch.positions_of(chain);
      for (std::uint32_t at = positions.begin; at < positions.end; ++at) order.push_back(batch.item_at(at).index());
    }
    widest = std::max(widest, batch.chains_of(level).size());
  }
  device.probe().widest_level = widest;
  return order;
}

bool holds_each_once(std::vector<std::uint32_t> order, std::uint32_t count) {
  std::vector<std::uint32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  std::sort(order.begin(), order.end());
  return order == all;
}

/// The backend's own op. It lists the first element of operand 0, the shapes' words, the integers, the arrays and the
/// reals in operand 1, as far as they fit.
void echo(const plugin::Item& item) {
  require(item.has(0) && item.has(1) && item.type() == DataType::f32, "the own op gets two operands of f32");
  std::vector<float> heard{plugin::host_matrix<const float>(item.operands()[0])(0, 0)};
  const auto hear = [&](std::span<const std::int64_t> values) {
    heard.insert(heard.end(), values.begin(), values.end());
  };
  for (const sheaf_shape& shape : item.shapes()) {
    const auto* words = plugin::host_pointer<const std::int64_t>(shape.address);
    hear({words, words + 2 * words[0] + 4});
  }
  hear(item.integers());
  for (std::size_t i = 0; i < item.array_count(); ++i) hear(item.array(i));
  for (const sheaf_real& real : item.reals()) heard.push_back(plugin::host_value<float>(real));
  const auto to = plugin::host_matrix<float>(item.operands()[1]);
  for (std::int64_t i = 0; i < std::min(to.rows, std::ssize(heard)); ++i) to(i, 0) = heard[i];
}

class Plan final : public Work {
 public:
  Plan(Device& device, const plugin::Batch& batch)
      : device_(&device),
        counted_(device.probe().plans),
        buffers_(batch.arrays().buffers, batch.arrays().buffers + batch.arrays().buffer_count),
        copy_(batch),
        order_(running_order(batch, device)) {
    require(holds_each_once(order_, batch.size()), "the schedule holds each item once");
    check_arguments(batch.arrays());
    copy_.translate([&](std::uint64_t address) { return address - device.bias(); });
  }

  ~Plan() override { require(!device_->is_queued(*this), "no run of a released plan is unfinished"); }

  void run(const plugin::Submission& submission) override {
    const Device::QueueCall call(*device_, "run");
    device_->enqueue(*this, submission);
  }

  void execute(const plugin::Submission& submission) const override {
    for (const std::uint32_t index : order_) {
      const plugin::Item item = copy_.batch().item(index);
      if (device_->settings().fail_items.contains(index)) {
        submission.fail(index, item.op(), ErrorCode::out_of_range, 100 + index, "failed on request");
      } else if (item.op() == SHEAF_OP_HOST_FUNCTION) {
        plugin::run_host_function(copy_.batch().arrays().host_function, index, submission);
      } else if (item.op() == SHEAF_OP_FIRST_PRIVATE) {
        echo(item);
      } else if (const auto failure = plugin::reference::run(item)) {
        submission.fail(index, item.op(), *failure);
      }
      ++device_->probe().items_run;
    }
  }

  [[nodiscard]] bool uses(std::uint64_t buffer_address) const override {
    return std::ranges::any_of(buffers_, [&](const sheaf_memory& memory) { return memory.address == buffer_address; });
  }

 private:
  Device* device_;
  Counted counted_;
  std::vector<sheaf_memory> buffers_;
  plugin::BatchCopy copy_;
  std::vector<std::uint32_t> order_;
};

sheaf_op own_op(const std::string& name) {
  sheaf_op op = plugin::supported_op(SHEAF_OP_FIRST_PRIVATE, {DataType::f32, DataType::i32});
  op.name = name.c_str();
  op.reads = 0b01;
  op.writes = 0b10;
  op.max_operands = 2;
  op.max_shapes = 3;
  op.max_integers = 4;
  op.max_arrays = 5;
  op.max_array_length = 6;
  op.max_reals = 7;
  return op;
}

}  // namespace

std::vector<sheaf_op> Executor::ops() const {
  const Settings& settings = device_->settings();
  std::vector<sheaf_op> ops = plugin::reference::ops();
  ops.push_back(plugin::supported_op(SHEAF_OP_HOST_FUNCTION, all_data_types));
  std::erase_if(ops, [&](const sheaf_op& op) {
    bool is_left_out = op.number == settings.without_op;
    schema::AllOps::for_each([&]<template <class> class Op>() {
      is_left_out |= schema::number_of<Op> == settings.without_op && schema::is_number_of<Op>(op.number);
    });
    return is_left_out;
  });
  for (const DataType type : all_data_types) {
    if (name_of(type) != settings.without_type) continue;
    for (sheaf_op& op : ops) op.types &= ~plugin::supported_op(op.number, {type}).types;
  }
  if (!settings.own_op.empty()) ops.push_back(own_op(settings.own_op));
  return ops;
}

std::unique_ptr<plugin::Plan> Executor::compile(const plugin::Batch& batch) {
  device_->enter("compile");
  return std::make_unique<Plan>(*device_, batch);
}

void Executor::wait(std::uint64_t ticket) {
  device_->finish(ticket);  // first, since even a wait that fails is done with its submissions
  device_->enter("wait");
}

}  // namespace sheaf::deferred
