#include "ops/op.hpp"

#include "ops/list.hpp"

namespace sheaf::detail {
namespace {

/// "argument 0", "argument 1" and so on. It needs no destructor, so a global handle may use it at exit.
template <std::size_t Count>
class NumberedNames {
 public:
  explicit NumberedNames(std::string_view kind) {
    for (std::size_t i = 0; i < Count; ++i) {
      names_[i] = {texts_[i].data(), fmt::format_to_n(texts_[i].data(), texts_[i].size(), "{} {}", kind, i).out};
    }
  }

  [[nodiscard]] Op::Names list() const { return names_; }

 private:
  std::array<std::array<char, 24>, Count> texts_;
  std::array<std::string_view, Count> names_;
};

bool is_word_of_op_name(std::string_view text) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  return !text.empty() && text.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace

constinit const std::array<const Op*, 64> builtin_ops = [] {
  std::array<const Op*, 64> ops{};
  ops[SHEAF_OP_AGGREGATE_HS] = &aggregate_hs_op;
  ops[SHEAF_OP_AGGREGATE_DOT] = &aggregate_dot_op;
  ops[SHEAF_OP_AGGREGATE_AXPY] = &aggregate_axpy_op;
  ops[SHEAF_OP_AGGREGATE_SKIPGRAM] = &aggregate_skipgram_op;
  ops[SHEAF_OP_AGGREGATE_CBOW] = &aggregate_cbow_op;
  ops[SHEAF_OP_AGGREGATE_GEMM] = &aggregate_gemm_op;
  ops[SHEAF_OP_GEMM] = &gemm_op;
  ops[SHEAF_OP_DOT] = &dot_op;
  ops[SHEAF_OP_AXPY] = &axpy_op;
  ops[SHEAF_OP_SCALE] = &scale_op;
  ops[SHEAF_OP_FILL] = &fill_op;
  ops[SHEAF_OP_COPY] = &copy_op;
  ops[SHEAF_OP_EMBEDDING_BAG] = &embedding_bag_op;
  ops[SHEAF_OP_SCATTER_ADD] = &scatter_add_op;
  ops[SHEAF_OP_SKIP_GRAM] = &skip_gram_op;
  ops[SHEAF_OP_CBOW] = &cbow_op;
  ops[SHEAF_OP_CHOLESKY] = &cholesky_op;
  ops[SHEAF_OP_CHOLESKY_SOLVE] = &cholesky_solve_op;
  ops[SHEAF_OP_TRIANGULAR_SOLVE] = &triangular_solve_op;
  ops[SHEAF_OP_LU] = &lu_op;
  ops[SHEAF_OP_LU_SOLVE] = &lu_solve_op;
  ops[SHEAF_OP_NORM2] = &norm2_op;
  ops[SHEAF_OP_DIVIDE] = &divide_op;
  ops[SHEAF_OP_MULTIPLY] = &multiply_op;
  ops[SHEAF_OP_NEGATE] = &negate_op;
  ops[SHEAF_OP_SQUARE_ROOT] = &square_root_op;
  return ops;
}();

const Op* find_builtin_op(std::string_view name) {
  for (const Op* op : builtin_ops) {
    if (op != nullptr && op->name == name) return op;
  }
  return nullptr;
}

std::string wrong_count(std::string_view kind, std::size_t count, std::size_t least, std::size_t most) {
  const std::string_view bound = count < least ? "at least " : "at most ";
  return fmt::format("the number of {} is {}; the op takes {}{}", kind, count, least == most ? "" : bound,
                     count < least ? least : most);
}

std::string problem_of_op_name(std::string_view name) {
  if (find_builtin_op(name) != nullptr) return fmt::format("Sheaf has an op of that name; call yours 'owner.{}'", name);
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || !is_word_of_op_name(name.substr(0, dot)) ||
      !is_word_of_op_name(name.substr(dot + 1))) {
    return "a name has the form owner.op, in which each word is made of ASCII letters, digits, _ and -";
  }
  return name.starts_with("sheaf.") ? "the owner 'sheaf' is reserved" : "";
}

Op plugin_op(std::string_view name, std::uint32_t number, std::uint64_t writes) {
  static const NumberedNames<max_operand_count> operands("argument");
  static const NumberedNames<max_list_length> reals("real argument");
  return {.name = name,
          .number = number,
          .operands = operands.list(),
          .reals = reals.list(),
          .writes = writes,
          .optional = ~std::uint64_t{0}};
}

void Op::check_one_data_type(const plugin::Item& item) const {
  const auto given = item.operands();
  const auto type = static_cast<std::uint32_t>(item.type());
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].type == type || !item.has(i) || !has_bit(data(), i)) continue;
    std::size_t last = given.size() - 1;
    while (given[last].type != type || !has_bit(data(), last)) --last;
    refuse(item.index(), ErrorCode::invalid_argument, "{} is {} but {} is {}; they must have one type", operands[i],
           name_of(static_cast<DataType>(given[i].type)), operands[last], name_of(item.type()));
  }
}

void Op::check_vectors(const plugin::Item& item, std::uint64_t mask) const {
  const auto given = item.operands();
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].cols == 1 || !item.has(i) || !has_bit(mask, i)) continue;
    refuse(item.index(), ErrorCode::invalid_argument, "{} is {} x {}; it must be a vector, which is one column",
           operands[i], given[i].rows, given[i].cols);
  }
}

}  // namespace sheaf::detail
