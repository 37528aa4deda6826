// The descriptors of ND4J's aggregates, for the form that aggregates/nd4j.cpp gives their items. It has checked their
// sizes and row numbers.
#include <array>

#include "ops/list.hpp"

namespace sheaf::detail {
namespace {

using namespace std::string_view_literals;

// The places of the operands.
namespace hs {
enum Operand : unsigned { input, weights, exp_table, error };
}
namespace sample {
enum Operand : unsigned { syn0, syn1, exp_table, syn1_neg, neg_table, inference };
}

template <class... Operands>
constexpr std::uint64_t mask_of(Operands... operands) {
  return ((std::uint64_t{1} << operands) | ...);
}

void check_nd4j_types(const Op& op, const plugin::Item& item) { op.check_one_type(item); }

void check_nd4j_sample(const Op& op, const plugin::Item& item) {
  op.check_one_type(item);
  const auto type = static_cast<DataType>(item.operands()[sample::neg_table].type);
  if (!item.has(sample::neg_table) || type == item.type() || type == DataType::i32 || type == DataType::i64) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "neg_table is {}; it must be i32, i64, or {} like the others",
            name_of(type), name_of(item.type()));
}

// An item that infers leaves the model as it is.

std::uint64_t writes_of_hs(const plugin::Item& item) {
  const bool infers = item.integers()[1] != 0;
  return infers ? mask_of(hs::error) : mask_of(hs::weights, hs::error);
}

std::uint64_t writes_of_sample(const plugin::Item& item) {
  const bool infers = item.has(sample::inference);
  return infers ? mask_of(sample::inference) : mask_of(sample::syn0, sample::syn1, sample::syn1_neg);
}

constexpr std::array hs_operands{"input"sv, "weights"sv, "exp_table"sv, "error"sv};
constexpr std::array hs_integers{"code"sv, "is_inference"sv};
constexpr std::array sample_operands{"syn0"sv, "syn1"sv, "exp_table"sv, "syn1_neg"sv, "neg_table"sv, "inference"sv};
constexpr std::array sample_integers{"negative_rounds"sv, "positive_row"sv, "seed"sv, "first_trained"sv};
constexpr std::array nd4j_vectors{"x"sv, "y"sv, "z"sv};
constexpr std::array nd4j_matrices{"a"sv, "b"sv, "c"sv};
constexpr std::array nd4j_reals{"alpha"sv, "beta"sv};

constexpr Op sample_op(std::string_view name, std::uint32_t number) {
  using enum sample::Operand;
  return {.name = name,
          .number = number,
          .operands = sample_operands,
          .integers = sample_integers,
          .reals = Op::Names(nd4j_reals).first(1),
          .writes = mask_of(syn0, syn1, syn1_neg, inference),
          .optional = mask_of(syn0, syn1, exp_table, syn1_neg, neg_table, inference),
          .any_type = mask_of(neg_table),
          .check = check_nd4j_sample,
          .writes_of = writes_of_sample};
}

}  // namespace

constinit const Op aggregate_hs_op{.name = "aggregate_hs",
                                   .number = SHEAF_OP_AGGREGATE_HS,
                                   .operands = hs_operands,
                                   .integers = hs_integers,
                                   .reals = Op::Names(nd4j_reals).first(1),
                                   .writes = mask_of(hs::weights, hs::error),
                                   .check = check_nd4j_types,
                                   .writes_of = writes_of_hs};

constinit const Op aggregate_skipgram_op = sample_op("aggregate_skipgram", SHEAF_OP_AGGREGATE_SKIPGRAM);
constinit const Op aggregate_cbow_op = sample_op("aggregate_cbow", SHEAF_OP_AGGREGATE_CBOW);

constinit const Op aggregate_dot_op{.name = "aggregate_dot",
                                    .number = SHEAF_OP_AGGREGATE_DOT,
                                    .operands = nd4j_vectors,
                                    .writes = 0b100,
                                    .check = check_nd4j_types,
                                    .runs_as = &dot_op};

constinit const Op aggregate_axpy_op{.name = "aggregate_axpy",
                                     .number = SHEAF_OP_AGGREGATE_AXPY,
                                     .operands = Op::Names(nd4j_vectors).first(2),
                                     .reals = Op::Names(nd4j_reals).first(1),
                                     .writes = 0b10,
                                     .element_wise = true,
                                     .check = check_nd4j_types,
                                     .runs_as = &axpy_op};

constinit const Op aggregate_gemm_op{.name = "aggregate_gemm",
                                     .number = SHEAF_OP_AGGREGATE_GEMM,
                                     .operands = nd4j_matrices,
                                     .reals = nd4j_reals,
                                     .writes = 0b100,
                                     .check = check_nd4j_types,
                                     .runs_as = &gemm_op};

}  // namespace sheaf::detail
