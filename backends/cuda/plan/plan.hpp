// A compiled batch on the card.
#pragma once

#include <memory>
#include <vector>

#include "plan/compiler.hpp"
#include "plan/failures.hpp"
#include "runtime/context.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

/// Its tables and scratch memory are one allocation, which is uploaded once. A run only launches.
class Plan final : public plugin::Plan, private Epilogue {
 public:
  /// `ring` is null if no item can fail.
  Plan(Context& context, Program program, std::shared_ptr<FailureRing> ring);

  void run(const plugin::Submission& submission) override;
  [[nodiscard]] std::uint64_t held_bytes() const noexcept override {
    return device_bytes_ + launches_.size() * sizeof(PlannedLaunch) + fallible_items_.size() * sizeof(FallibleItem);
  }

 private:
  void upload(Recording& recording, const LaunchTables& tables);
  void launch_all(Launch arguments, cudaStream_t stream) const;
  void after(const plugin::Submission& submission) noexcept override;

  Context& context_;
  Memory memory_;
  std::uint64_t device_bytes_ = 0;
  Launch arguments_{};  // what all launches share
  std::vector<PlannedLaunch> launches_;
  plugin::FlatArray<FallibleItem> fallible_items_;
  std::shared_ptr<FailureRing> ring_;
};

}  // namespace sheaf::cuda
