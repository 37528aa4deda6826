// A plugin's side of running batches. Validation, the schedule and events are the host's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/error_code.hpp"
#include "sheaf/plugin/interface.hpp"

namespace sheaf::plugin {

/// Says that a backend runs the op `number` in these types. OwnOp describes an op of its own.
constexpr sheaf_op supported_op(std::uint32_t number, TypeSet types) noexcept {
  sheaf_op op{};
  op.number = number;
  op.types = types.bits;
  return op;
}

/// The same, for an array of types.
constexpr sheaf_op supported_op(std::uint32_t number, std::span<const DataType> types) noexcept {
  TypeSet set;
  for (const DataType type : types) set.bits |= TypeSet::bit_of(type);
  return supported_op(number, set);
}

/// The same, for a list in braces.
constexpr sheaf_op supported_op(std::uint32_t number, std::initializer_list<DataType> types) noexcept {
  return supported_op(number, std::span(types.begin(), types.size()));
}

/// One run of a plan. It may be copied, and used from any thread, until that run has finished.
class Submission {
 public:
  explicit Submission(const sheaf_submission& submission) noexcept : submission_(&submission) {}

  [[nodiscard]] std::uint64_t ticket() const noexcept { return submission_->ticket; }

  /// Reports an item that met bad data. The other items still run.
  void fail(std::uint32_t item, std::uint32_t op, ErrorCode code, std::int64_t detail,
            const char* message) const noexcept {
    submission_->item_failed(submission_->context, item, op, static_cast<sheaf_code>(code), detail, message);
  }

  /// The same for one of Sheaf's ops, whose failures the host puts into words.
  void fail(std::uint32_t item, std::uint32_t op, const Failure& failure) const noexcept {
    fail(item, op, failure.code, failure.detail, nullptr);
  }

  /// True if the program writes a trace, to which `trace` adds.
  [[nodiscard]] bool is_traced() const noexcept {
    return submission_->struct_size > offsetof(sheaf_submission, trace) && submission_->trace != nullptr;
  }
  /// Call it only if `is_traced`.
  void trace(const sheaf_span& span) const noexcept { submission_->trace(submission_->context, &span); }

  /// Keeps the plan and its buffers alive. Any thread may destroy it, and that calls nothing of the plugin's.
  using Hold = std::unique_ptr<void, void (*)(void*)>;
  /// For a run that a device only records, to repeat it later. Call it once, in `Plan::run`. Empty if the host cannot.
  [[nodiscard]] Hold hold() const noexcept {
    if (submission_->struct_size <= offsetof(sheaf_submission, release) || submission_->hold == nullptr) {
      return {nullptr, nullptr};
    }
    return {submission_->hold(submission_->context), submission_->release};
  }

 private:
  const sheaf_submission* submission_;
};

/// A compiled batch. The host keeps its buffers alive, and destroys it only when no run is unfinished.
class Plan : public Interface {
 public:
  /// Starts a run after all earlier work, and should not allocate. The host makes one such call at a time.
  virtual void run(const Submission& submission) = 0;

  /// The memory that it holds, on the host and the device, for a program's statistics. Any thread may call it.
  [[nodiscard]] virtual std::uint64_t held_bytes() const noexcept { return 0; }

  /// The same plan with its operands at other addresses, as `move_plan` in abi.h describes it, or null to have the
  /// batch compiled again. Any thread may call it, even during a run.
  [[nodiscard]] virtual std::unique_ptr<Plan> moved(std::span<const sheaf_move> /*moves*/) const { return nullptr; }
};

/// Work that goes on after the call that started it. Called from any thread.
class Queue : public Interface {
 public:
  /// Blocks until the run with this ticket, and all work before it, have finished and reported their failures.
  /// SHEAF_ALL_WORK stands for everything so far, copies included.
  virtual void wait(std::uint64_t ticket) = 0;

  /// A ticket up to which `wait` would not block. The plugin makes no more use of those submissions.
  [[nodiscard]] virtual std::uint64_t finished() noexcept = 0;
};

/// Called from any thread.
class AggregateExecutor : public Interface {
 public:
  /// Asked once. Names must live as long as the backend.
  [[nodiscard]] virtual std::vector<sheaf_op> ops() const = 0;

  /// True if items never run in parallel. The host then skips the dependency analysis.
  [[nodiscard]] virtual bool one_at_a_time() const { return false; }

  /// True if each chain runs on one of the host's threads. The host then skips an analysis that would not pay.
  [[nodiscard]] virtual bool uses_host_threads() const { return false; }

  /// The plan must copy what it needs of `batch`.
  [[nodiscard]] virtual std::unique_ptr<Plan> compile(const Batch& batch) = 0;

  /// Null if runs and copies have finished when their calls return.
  [[nodiscard]] virtual Queue* queue() { return nullptr; }
};

}  // namespace sheaf::plugin
