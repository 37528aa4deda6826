#include "executor.hpp"

#include <algorithm>
#include <utility>

#include "compiler.hpp"
#include "kernels/encoders.hpp"
#include "plan.hpp"

namespace sheaf::cpu {

Executor::Executor(InstructionSet instruction_set, Threads& threads)
    : threads_(threads), planners_(threads.count()), encoders_(SHEAF_OP_FIRST_PRIVATE) {
  for (const Registration* op = Registration::first; op != nullptr; op = op->next) {
    const auto which = static_cast<std::size_t>(instruction_set);
    encoders_[op->listed.number] = {op->encoders.at(which), op->groups.encoders.at(which),
                                    op->groups.most_thread_scratch.at(which),
                                    (op->listed.flags & SHEAF_TAKES_GROUPS) != 0};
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
  return std::make_unique<Plan>(compile_program(batch, encoders_, planners_, threads_.count()), threads_);
}

}  // namespace sheaf::cpu
