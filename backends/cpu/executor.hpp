// The ops that the CPU runs, and the encoder of each for the chosen instruction set.
#pragma once

#include <memory>
#include <vector>

#include "record.hpp"
#include "settings.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "threads.hpp"

namespace sheaf::cpu {

class Executor final : public plugin::AggregateExecutor {
 public:
  Executor(InstructionSet instruction_set, Threads& threads);

  [[nodiscard]] std::vector<sheaf_op> ops() const override;
  [[nodiscard]] bool one_at_a_time() const override { return threads_.count() == 1; }
  [[nodiscard]] bool uses_host_threads() const override { return true; }
  [[nodiscard]] std::unique_ptr<plugin::Plan> compile(const plugin::Batch& batch) override;

 private:
  Threads& threads_;
  Threads planners_;  // apart from those that run plans, so that a compilation neither waits for a run nor helps it
  std::vector<OpEncoders> encoders_;  // by op number
};

}  // namespace sheaf::cpu
