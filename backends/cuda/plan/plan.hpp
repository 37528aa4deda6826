// A compiled batch on the card.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plan/compiler.hpp"
#include "plan/failures.hpp"
#include "plan/launcher.hpp"
#include "runtime/context.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

/// Its tables and scratch memory are one allocation, which is uploaded once. A run only launches.
class Plan final : public plugin::Plan, private Epilogue {
 public:
  /// `ring` is null if no item can fail. The caller holds a Gpu::Scope.
  Plan(Context& context, Program program, std::shared_ptr<FailureRing> ring, bool runs_once);

  void run(const plugin::Submission& submission) override;
  [[nodiscard]] std::uint64_t held_bytes() const noexcept override;

 private:
  void upload(Recording& recording, const LaunchTables& tables);
  void launch(FailureLog log);
  void capture(const plugin::Submission& submission);
  void after(const plugin::Submission& submission) noexcept override;

  Context& context_;
  Memory memory_;
  std::vector<ColumnCache::Copy> columns_;
  Launch arguments_{};                 // what all launches share
  FailureLog* current_log_ = nullptr;  // on the card, for the graph
  std::optional<Event> uploaded_;      // for a plan that may be captured
  Launcher launcher_;
  plugin::FlatArray<FallibleItems> fallible_items_;
  std::uint32_t failure_slots_;
  std::shared_ptr<FailureRing> ring_;
};

}  // namespace sheaf::cuda
