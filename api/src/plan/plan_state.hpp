// What a Plan handle points to: a batch taken through validation, scheduling and the plugin's compiler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "batch/batch_builder.hpp"
#include "device/device.hpp"
#include "plan/work.hpp"
#include "plan/written_bytes.hpp"
#include "sheaf/executor.hpp"

namespace sheaf::detail {

/// Does not change once made.
class PlanState : public std::enable_shared_from_this<PlanState> {
 public:
  PlanState(std::shared_ptr<Device> device, const BatchBuilder& batch, Ordering ordering, PlanUse use);
  /// The same work on other buffers. The original is a kept one.
  PlanState(const PlanState& original, const std::vector<Rebinding>& buffers);
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState() { device_->release(compiled_); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] sheaf_plan* compiled() const { return compiled_; }
  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] const Numbering& numbering() const { return numbering_; }
  [[nodiscard]] std::span<const Output> outputs() const { return placement_.outputs; }
  /// Null if no op of the plan has failures. Only the queue uses it, under its mutex.
  [[nodiscard]] const std::shared_ptr<WrittenBytes>& written() const { return written_; }
  /// Null if no item is of a program's own op.
  [[nodiscard]] HostCalls* host_calls() const { return host_calls_.get(); }

  /// Only a plan that is kept or traced has these two.
  [[nodiscard]] const Work& work() const { return *work_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }

  /// Refuses a run if the state of a buffer has come to forbid it. It looks at each buffer only if one in the process
  /// has become constant, or is newly mapped, since the last time. The queue makes one call at a time.
  void check_buffers() const;

  /// For DataBuffer's own items, which keep clear of mirrors. Call it before the plan is shared.
  void allow_mapped_buffers() { allow_mapped_ = true; }

 private:
  void compile(PlanUse use);
  void note_outputs();
  void check_outputs() const;
  void check_writable() const;
  void check_not_mapped() const;

  std::shared_ptr<Device> device_;
  Placement placement_;
  std::shared_ptr<const Work> work_;
  std::vector<std::shared_ptr<CacheEntry>> shapes_;
  Numbering numbering_;
  std::shared_ptr<WrittenBytes> written_;
  std::unique_ptr<HostCalls> host_calls_;
  std::size_t size_;
  sheaf_plan* compiled_ = nullptr;
  bool allow_mapped_ = false;

  // Storage's counts from before the last checks that passed. Validation is the first such check of the outputs.
  mutable std::uint64_t constants_seen_ = Storage::constants_made();
  mutable std::uint64_t mappings_seen_ = 0;
};

/// A plan's records may need the backend's memory, so if there is none, this makes room and tries again.
std::shared_ptr<PlanState> plan_on(BackendState& backend, const BatchBuilder& batch, Ordering ordering, PlanUse use);
std::shared_ptr<PlanState> plan_on(BackendState& backend, const PlanState& original,
                                   const std::vector<Rebinding>& buffers);

/// Runs independent items for a method of DataBuffer or Array, which keep clear of mirrors, and waits for them. The
/// failures of earlier batches stay unseen, for the user's next wait to throw.
void run_own_items(BackendState& backend, const BatchBuilder& batch);

}  // namespace sheaf::detail
