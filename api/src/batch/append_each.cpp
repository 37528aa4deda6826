// Adding the ops that take sets or arrays.
#include <array>
#include <optional>
#include <vector>

#include "batch/append_host_item.hpp"
#include "batch/batch_builder.hpp"
#include "sets/set_state.hpp"
#include "sheaf/batch.hpp"
#include "support/convert.hpp"

namespace sheaf {
namespace detail {
namespace {

template <class T>
std::vector<const T*> pointers_to(const std::vector<T>& values) {
  std::vector<const T*> pointers;
  pointers.reserve(values.size());
  for (const T& value : values) pointers.push_back(&value);
  return pointers;
}

/// The arguments of an op on sets. Making it checks that they go together as sets.
class EachArguments {
 public:
  EachArguments(const Op& op, std::span<const each::Operand* const> operands,
                std::span<const each::Coefficient* const> reals, const BatchBuilder& builder)
      : op_(op), operands_(operands), reals_(reals), builder_(builder) {
    for (std::size_t i = 0; i < operands.size(); ++i) note_size(operands[i]->set(), name_among(op.operands, i));
    for (std::size_t i = 0; i < reals.size(); ++i) {
      note_size(reals[i]->set(), name_among(op.reals, i));
      check_elements(reals[i]->set(), name_among(op.reals, i));
    }
  }

  /// With no set at all, the op is one item.
  [[nodiscard]] std::size_t count() const { return count_.value_or(1); }

  /// Calls `append(operands, reals)` for each member, with vectors of Matrix and of Scalar.
  template <class Append>
  void for_each_member(Append append) const {
    std::vector<Matrix> operands(operands_.size());
    std::vector<Scalar> reals(reals_.size(), 0);
    for (std::size_t member = 0; member < count(); ++member) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        operands[i] = operands_[i]->set() ? operands_[i]->set()[member] : operands_[i]->single();
      }
      for (std::size_t i = 0; i < reals.size(); ++i) {
        reals[i] = reals_[i]->set() ? Scalar(reals_[i]->set().element(member)) : reals_[i]->single();
      }
      append(operands, reals);
    }
  }

  void append_group(std::span<const std::int64_t> integers, BatchBuilder& builder) const {
    std::vector<Matrix> wholes;
    std::vector<SetColumn> sets;
    std::vector<const Scalar*> reals;
    const auto add_column = [&](const Matrices& set, const Matrix& single) {
      wholes.push_back(set ? state_of(set).whole() : single);
      sets.push_back(set ? state_of(set).column : SetColumn{});
    };
    for (const each::Operand* operand : operands_) add_column(operand->set(), operand->single());
    for (const each::Coefficient* real : reals_) {
      add_column(real->set(), {});
      reals.push_back(&real->single());
    }
    builder.append_group(with_signature_for(op_, outlines()), pointers_to(wholes), sets, integers, reals, count());
  }

 private:
  static std::string_view name_among(Op::Names names, std::size_t which) {
    return which < names.size() ? names[which] : "an extra argument";
  }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<const Args&...> format, const Args&... args) const {
    const Items& items = *builder_.items();
    fail(ErrorCode::invalid_argument, "add call {} ({}): {}", items.numbering.place_of(items.items.size()).call,
         op_.name, fmt::format(format, args...));
  }

  void note_size(const Matrices& set, std::string_view name) {
    if (!set) return;
    if (count_ && *count_ != set.size()) {
      refuse("{} has {} members but {} has {}; all sets must have one size", counted_, *count_, name, set.size());
    }
    count_ = set.size();
    counted_ = name;
  }

  void check_elements(const Matrices& set, std::string_view name) const {
    if (!set) return;
    const SetColumn& column = state_of(set).column;
    if (column.common_size(false) == 1 && column.common_size(true) == 1) return;
    for (std::size_t member = 0; member < set.size(); ++member) {
      const sheaf_strided_member x = column.at(member);
      if (x.rows != 1 || x.cols != 1)
        refuse("member {} of {} is {} x {}; each must be one element", member, name, x.rows, x.cols);
    }
  }

  /// What a signature looks at: each operand's type, and its number of columns if all members have the same.
  [[nodiscard]] std::vector<sheaf_operand> outlines() const {
    std::vector<sheaf_operand> all;
    for (const each::Operand* operand : operands_) {
      const SetState* set = Access::state(operand->set()).get();
      const Storage* storage = set != nullptr ? set->region.storage : Access::region(operand->single()).storage;
      sheaf_operand& outline = all.emplace_back();
      outline.type = storage != nullptr ? static_cast<std::uint32_t>(storage->type()) : 0;
      outline.cols = set != nullptr ? set->column.common_size(true).value_or(0) : operand->single().cols();
    }
    return all;
  }

  const Op& op_;
  std::span<const each::Operand* const> operands_;
  std::span<const each::Coefficient* const> reals_;
  const BatchBuilder& builder_;
  std::optional<std::size_t> count_;
  std::string_view counted_;
};

std::size_t common_length(const Gemms& ops) {
  for (const auto& [name, array] : {std::pair{"n", &ops.n},
                                    {"k", &ops.k},
                                    {"a_offsets", &ops.a_offsets},
                                    {"b_offsets", &ops.b_offsets},
                                    {"c_offsets", &ops.c_offsets}}) {
    if (array->size() == ops.m.size()) continue;
    fail(ErrorCode::invalid_argument, "Gemms: m has {} entries but {} has {}; all six arrays must have one length",
         ops.m.size(), name, array->size());
  }
  return ops.m.size();
}

/// Nothing if an entry is bad. Outputs with one offset become one member, so that their sums make a chain.
std::optional<each::Gemm> as_sets(const Gemms& ops) try {
  const Matrices c = ops.c.matrices({.rows = ops.m, .cols = ops.n, .offsets = ops.c_offsets, .layout = ops.c_layout});
  return each::Gemm{
      .a = ops.a.matrices({.rows = ops.m, .cols = ops.k, .offsets = ops.a_offsets, .layout = ops.a_layout}),
      .b = ops.b.matrices({.rows = ops.k, .cols = ops.n, .offsets = ops.b_offsets, .layout = ops.b_layout}),
      .c = set_handle(ops.c, region_of(ops.c), state_of(c).column.without_repeats()),
      .alpha = ops.alpha,
      .beta = ops.beta};
} catch (const Error&) {
  return std::nullopt;
}

Gemm entry_of(const Gemms& ops, std::size_t i) {
  const auto at = [i](const Integers& array) {
    std::int64_t value = 0;
    convert(array.type(), static_cast<const std::byte*>(array.data()) + i * size_of(array.type()), DataType::i64,
            &value, 1);
    return value;
  };
  const auto packed = [](const DataBuffer& buffer, Layout layout, std::int64_t rows, std::int64_t cols,
                         std::int64_t offset) {
    return layout == Layout::row_major ? buffer.matrix(rows, cols, offset) : buffer.matrix(rows, cols, offset, 1, rows);
  };
  return {packed(ops.a, ops.a_layout, at(ops.m), at(ops.k), at(ops.a_offsets)),
          packed(ops.b, ops.b_layout, at(ops.k), at(ops.n), at(ops.b_offsets)),
          packed(ops.c, ops.c_layout, at(ops.m), at(ops.n), at(ops.c_offsets)), ops.alpha, ops.beta};
}

}  // namespace
}  // namespace detail

void Batch::append_each(std::uint32_t op, std::span<const each::Operand* const> operands,
                        std::span<const std::int64_t> integers, std::span<const each::Coefficient* const> reals) {
  const detail::EachArguments arguments(detail::builtin_ops[op], operands, reals, builder());
  builder().as_one_call(arguments.count(), [&] {
    if (arguments.count() > 1) return arguments.append_group(integers, builder());
    arguments.for_each_member([&](const auto& matrices, const auto& scalars) {
      append(op, detail::pointers_to(matrices), integers, detail::pointers_to(scalars));
    });
  });
}

void Batch::append_each(const HostOp& op, const each::HostArguments& arguments) {
  const auto& host = held(detail::Access::state(op), "HostOp").op;
  const auto operands = detail::pointers_to(arguments.operands);
  const auto reals = detail::pointers_to(arguments.reals);
  const detail::EachArguments members(host->op, operands, reals, builder());
  builder().as_one_call(members.count(), [&] {
    members.for_each_member([&](const auto& matrices, const auto& scalars) {
      detail::append_call(host, matrices, arguments.integers, scalars, builder());
    });
  });
}

// A bad entry is refused when the batch is prepared, as a single item would be. So then the entries become items.
void Batch::add(const Gemms& ops) {
  const std::size_t count = detail::common_length(ops);
  if (const std::optional<each::Gemm> sets = detail::as_sets(ops)) return add(*sets);
  builder().as_one_call(count, [&] {
    for (std::size_t i = 0; i < count; ++i) add(detail::entry_of(ops, i));
  });
}

}  // namespace sheaf
