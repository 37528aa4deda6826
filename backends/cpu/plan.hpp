// Runs a compiled batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "program.hpp"
#include "record.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cpu {

class Plan final : public plugin::Plan {
 public:
  Plan(Program program, Threads& threads);

  /// Has finished when it returns.
  void run(const plugin::Submission& submission) override;
  [[nodiscard]] std::uint64_t held_bytes() const noexcept override;
  [[nodiscard]] std::unique_ptr<plugin::Plan> moved(std::span<const sheaf_move> moves) const override;

 private:
  void run_records(std::span<std::byte> records, const Stage& stage, bool is_shared, const Context& context);
  void trace_records(std::span<std::byte> records, const Stage& stage, bool is_shared, const Context& context);

  Threads& threads_;
  Program program_;
  ThreadScratch thread_scratch_;
};

}  // namespace sheaf::cpu
