#include "executor.hpp"

#include <algorithm>
#include <utility>

#include "kernels/encoders.hpp"
#include "plan.hpp"

namespace sheaf::cpu {

Executor::Executor(InstructionSet instruction_set, Threads& threads)
    : threads_(threads), encoders_(SHEAF_OP_FIRST_PRIVATE) {
  for (const Registration* op = Registration::first; op != nullptr; op = op->next) {
    encoders_[op->listed.number] = op->encoders[static_cast<std::size_t>(instruction_set)];
  }
}

std::vector<sheaf_op> Executor::ops() const {
  std::vector<sheaf_op> listed;
  for (const Registration* op = Registration::first; op != nullptr; op = op->next) listed.push_back(op->listed);
  // Native ops by their numbers, and then ND4J's.
  std::ranges::sort(listed, {}, [](const sheaf_op& op) { return std::pair(op.number < SHEAF_OP_GEMM, op.number); });
  return listed;
}

std::unique_ptr<plugin::Plan> Executor::compile(const plugin::Batch& batch) {
  return std::make_unique<Plan>(batch, encoders_, threads_);
}

}  // namespace sheaf::cpu
