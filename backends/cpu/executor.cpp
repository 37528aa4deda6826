#include "executor.hpp"

#include <array>

#include "kernels/encoders.hpp"
#include "plan.hpp"

namespace sheaf::cpu {
namespace {

struct CpuOp {
  sheaf_op listed;
  const Encoders& encoders;
};

constexpr sheaf_op in_reals(std::uint32_t number) {
  return plugin::supported_op(number, {DataType::f32, DataType::f64});
}

constexpr sheaf_op in_table_types(std::uint32_t number) {
  return plugin::supported_op(number, {DataType::f32, DataType::f16, DataType::bf16});
}

constexpr sheaf_op in_all_types(std::uint32_t number) {
  sheaf_op op = plugin::supported_op(number, {});
  for (const DataType type : all_data_types) op.types |= plugin::supported_op(number, {type}).types;
  return op;
}

constexpr std::array all_ops{
    CpuOp{in_reals(SHEAF_OP_GEMM), gemm_encoders},
    CpuOp{in_reals(SHEAF_OP_DOT), dot_encoders},
    CpuOp{in_reals(SHEAF_OP_AXPY), axpy_encoders},
    CpuOp{in_reals(SHEAF_OP_SCALE), scale_encoders},
    CpuOp{in_reals(SHEAF_OP_FILL), fill_encoders},
    CpuOp{in_all_types(SHEAF_OP_COPY), converting_copy_encoders},
    CpuOp{in_reals(SHEAF_OP_NORM2), norm2_encoders},
    CpuOp{in_reals(SHEAF_OP_DIVIDE), scalar_op_encoders},
    CpuOp{in_reals(SHEAF_OP_MULTIPLY), scalar_op_encoders},
    CpuOp{in_reals(SHEAF_OP_NEGATE), scalar_op_encoders},
    CpuOp{in_reals(SHEAF_OP_SQUARE_ROOT), scalar_op_encoders},
    CpuOp{in_reals(SHEAF_OP_CHOLESKY), cholesky_encoders},
    CpuOp{in_reals(SHEAF_OP_LU), lu_encoders},
    CpuOp{in_reals(SHEAF_OP_CHOLESKY_SOLVE), solve_encoders},
    CpuOp{in_reals(SHEAF_OP_TRIANGULAR_SOLVE), solve_encoders},
    CpuOp{in_reals(SHEAF_OP_LU_SOLVE), solve_encoders},
    CpuOp{in_table_types(SHEAF_OP_EMBEDDING_BAG), embedding_bag_encoders},
    CpuOp{in_table_types(SHEAF_OP_SCATTER_ADD), scatter_add_encoders},
    CpuOp{in_reals(SHEAF_OP_AGGREGATE_HS), nd4j_step_encoders},
    CpuOp{in_reals(SHEAF_OP_AGGREGATE_SKIPGRAM), nd4j_sample_encoders},
    CpuOp{in_reals(SHEAF_OP_AGGREGATE_CBOW), nd4j_sample_encoders},
    CpuOp{plugin::supported_op(SHEAF_OP_SKIP_GRAM, {DataType::f32}), word2vec_encoders},
    CpuOp{plugin::supported_op(SHEAF_OP_CBOW, {DataType::f32}), word2vec_encoders},
    CpuOp{in_all_types(SHEAF_OP_HOST_FUNCTION), host_function_encoders},
};

}  // namespace

Executor::Executor(InstructionSet instruction_set, Threads& threads)
    : threads_(threads), encoders_(SHEAF_OP_FIRST_PRIVATE) {
  for (const CpuOp& op : all_ops) encoders_[op.listed.number] = op.encoders[static_cast<std::size_t>(instruction_set)];
}

std::vector<sheaf_op> Executor::ops() const {
  std::vector<sheaf_op> listed;
  listed.reserve(all_ops.size());
  for (const CpuOp& op : all_ops) listed.push_back(op.listed);
  return listed;
}

std::unique_ptr<plugin::Plan> Executor::compile(const plugin::Batch& batch) {
  return std::make_unique<Plan>(batch, encoders_, threads_);
}

}  // namespace sheaf::cpu
