// What a Plan handle points to: a batch taken through validation, scheduling and the plugin's compiler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "batch/batch_builder.hpp"
#include "device/device.hpp"
#include "plan/validate.hpp"
#include "plan/written_bytes.hpp"
#include "sheaf/batch.hpp"

namespace sheaf::detail {

/// Does not change once made.
class PlanState {
 public:
  PlanState(std::shared_ptr<Device> device, const BatchBuilder& batch, Ordering ordering);
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState() { device_->release(compiled_); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] sheaf_plan* compiled() const { return compiled_; }
  [[nodiscard]] std::span<const Output> outputs() const { return outputs_; }
  /// Null if no op of the plan has failures. Only the queue uses it, under its mutex.
  [[nodiscard]] const std::shared_ptr<WrittenBytes>& written() const { return written_; }
  /// Null if no item is of a program's own op.
  [[nodiscard]] HostCalls* host_calls() const { return host_calls_.get(); }

  /// Refuses a run if the state of a buffer has come to forbid it. It looks at each buffer only if one in the process
  /// has become constant, or is newly mapped, since the last time. The queue makes one call at a time.
  void check_buffers() const;

  /// For DataBuffer's own items, which keep clear of mirrors. Call it before the plan is shared.
  void allow_mapped_buffers() { allow_mapped_ = true; }

 private:
  void check_writable() const;
  void check_not_mapped() const;

  std::shared_ptr<Device> device_;
  std::vector<std::shared_ptr<Storage>> storages_;
  std::vector<std::shared_ptr<CacheEntry>> shapes_;
  std::vector<Output> outputs_;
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
std::shared_ptr<PlanState> plan_on(BackendState& backend, const BatchBuilder& batch, Ordering ordering);

/// Runs independent items for a method of DataBuffer or Array, which keep clear of mirrors, and waits for them. The
/// failures of earlier batches stay unseen, for the user's next wait to throw.
void run_own_items(BackendState& backend, const BatchBuilder& batch);

}  // namespace sheaf::detail
