#include "ops/op.hpp"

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

}  // namespace sheaf::detail
