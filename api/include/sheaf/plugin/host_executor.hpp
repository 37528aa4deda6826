// An executor that starts with every op, as its reference kernel, and takes other kernels one at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/batch_copy.hpp"
#include "sheaf/plugin/error.hpp"
#include "sheaf/plugin/host_function.hpp"
#include "sheaf/plugin/own_op.hpp"
#include "sheaf/plugin/reference.hpp"

namespace sheaf::plugin {

/// Runs a batch's items in order, on the thread that submits it. Addresses must be host pointers.
///
/// A kernel is a callable that takes a `const Item&`, and returns nothing or a `std::optional<Failure>`. A Failure
/// fails the item in the host's words for that op, and an exception fails it with its own message.
///
/// Call set_kernel, add_op and remove_op only from the backend's constructor.
class HostExecutor final : public AggregateExecutor {
 public:
  HostExecutor() {
    for (const sheaf_op& op : reference::ops()) ops_[op.number] = {.listed = op, .kernel = reference::run};
    ops_[SHEAF_OP_HOST_FUNCTION].listed = supported_op(SHEAF_OP_HOST_FUNCTION, all_data_types);
  }

  /// Gives `kernel` the items of one of Sheaf's ops that have these types. Other types stay as they were. An item has
  /// the type of its last operand that holds data, so the input of a copy may have any other.
  template <class Callable>
  void set_kernel(std::uint32_t op, std::initializer_list<DataType> types, Callable kernel) {
    if (std::ranges::count(reference::ops(), op, &sheaf_op::number) == 0) {
      throw Error(ErrorCode::internal,
                  "set_kernel was given op " + std::to_string(op) + ", which is not one of Sheaf's that backends run");
    }
    Entry& entry = ops_[op];
    entry.listed.number = op;
    entry.listed.types |= supported_op(op, types).types;
    const auto shared = std::make_shared<const Kernel>(as_kernel(std::move(kernel)));
    for (const DataType type : types) entry.replacements[type] = shared;
  }

  /// Adds an op of the plugin's own. `kernel` gets only items that have passed OwnOp::validate.
  template <class Callable>
  void add_op(const OwnOp& op, Callable kernel) {
    const std::uint32_t number = next_own_number_++;
    ops_[number] = {.listed = op.listed_as(number), .kernel = as_kernel(std::move(kernel)), .own = op};
  }

  /// Makes the host refuse the op's items, in all types. SHEAF_OP_HOST_FUNCTION stands for host ops.
  void remove_op(std::uint32_t op) {
    ops_.erase(op);
    schema::AllOps::for_each([&]<template <class> class Op>() {
      if (op != schema::number_of<Op>) return;
      for (const auto& signature : Arguments<Op>::signatures) ops_.erase(signature.number);
    });
  }

  [[nodiscard]] std::vector<sheaf_op> ops() const override {
    std::vector<sheaf_op> listed;
    listed.reserve(ops_.size());
    for (const auto& [number, entry] : ops_) listed.push_back(entry.listed);
    return listed;
  }

  [[nodiscard]] bool one_at_a_time() const override { return true; }

  [[nodiscard]] std::unique_ptr<Plan> compile(const Batch& batch) override {
    std::vector<const Kernel*> kernels(batch.size());
    for (std::uint32_t i = 0; i < batch.size(); ++i) kernels[i] = &kernel_for(batch.item(i));
    return std::make_unique<KernelPlan>(batch, std::move(kernels));
  }

 private:
  using Kernel = std::function<std::optional<Failure>(const Item&)>;

  struct Entry {
    sheaf_op listed{};
    Kernel kernel{};  ///< For the types that have no replacement.
    std::map<DataType, std::shared_ptr<const Kernel>> replacements{};
    std::optional<OwnOp> own{};
  };

  class KernelPlan final : public Plan {
   public:
    KernelPlan(const Batch& batch, std::vector<const Kernel*> kernels) : copy_(batch), kernels_(std::move(kernels)) {}

    void run(const Submission& submission) override {
      const Batch batch = copy_.batch();
      for (std::uint32_t i = 0; i < batch.size(); ++i) {
        const Item item = batch.item(i);
        if (item.op() == SHEAF_OP_HOST_FUNCTION) {
          run_host_function(batch.arrays().host_function, i, submission);
        } else {
          run_kernel(*kernels_[i], item, submission);
        }
      }
    }

   private:
    static void run_kernel(const Kernel& kernel, const Item& item, const Submission& submission) {
      sheaf_error error;
      const sheaf_code code = detail::guarded(&error, [&] {
        if (const std::optional<Failure> failure = kernel(item)) submission.fail(item.index(), item.op(), *failure);
      });
      if (code != SHEAF_OK) submission.fail(item.index(), item.op(), static_cast<ErrorCode>(code), 0, error.message);
    }

    BatchCopy copy_;
    std::vector<const Kernel*> kernels_;  // by item; the executor outlives its plans
  };

  template <class Callable>
  static Kernel as_kernel(Callable callable) {
    if constexpr (std::is_void_v<std::invoke_result_t<Callable&, const Item&>>) {
      return [callable = std::move(callable)](const Item& item) mutable -> std::optional<Failure> {
        callable(item);
        return std::nullopt;
      };
    } else {
      return callable;
    }
  }

  [[nodiscard]] const Kernel& kernel_for(const Item& item) const {
    const Entry& entry = ops_.at(item.op());
    if (entry.own) entry.own->validate(item);
    const auto replacement = entry.replacements.find(item.type());
    return replacement != entry.replacements.end() ? *replacement->second : entry.kernel;
  }

  std::map<std::uint32_t, Entry> ops_;
  std::uint32_t next_own_number_ = SHEAF_OP_FIRST_PRIVATE;
};

}  // namespace sheaf::plugin
