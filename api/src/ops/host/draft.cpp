// Checking a HostOpSpec, and making an op of it.
#include <algorithm>
#include <utility>

#include "ops/host/op_state.hpp"
#include "support/access.hpp"

namespace sheaf {
namespace detail {
namespace {

template <class... Args>
[[noreturn]] void refuse_spec(std::string_view op, fmt::format_string<const Args&...> format, const Args&... args) {
  fail(ErrorCode::invalid_argument, "cannot register the op '{}': {}", op, fmt::format(format, args...));
}

/// Adds a name to `list`, which is one of the op's three, and which `kind` names in the plural.
void add_argument_name(HostOpState& op, std::vector<std::string>& list, std::string_view kind, std::size_t most,
                       std::string_view name) {
  if (list.size() == most) refuse_spec(op.name, "an op has at most {} {}", most, kind);
  if (name.empty()) refuse_spec(op.name, "number {} of its {} has no name", list.size(), kind);
  for (const auto* taken : {&op.operands, &op.integers, &op.reals}) {
    if (std::ranges::count(*taken, name) != 0) refuse_spec(op.name, "two of its arguments are named '{}'", name);
  }
  list.emplace_back(name);
}

}  // namespace

HostOpDraft::HostOpDraft(std::string_view name) : state_(std::make_shared<HostOpState>()) {
  if (const std::string problem = problem_of_op_name(name); !problem.empty()) refuse_spec(name, "{}", problem);
  state_->name = name;
}

void HostOpDraft::add_operand(std::string_view name, bool written, std::span<const DataType> types, bool optional) {
  const std::size_t place = state_->operands.size();
  add_argument_name(*state_, state_->operands, "operands", max_operand_count, name);
  state_->op.writes |= std::uint64_t{written ? 1U : 0U} << place;
  state_->op.optional |= std::uint64_t{optional ? 1U : 0U} << place;
  TypeSet& allowed = state_->types.emplace_back();
  for (const DataType type : types.empty() ? std::span<const DataType>(all_data_types) : types) {
    if (size_of(type) == 0) refuse_spec(state_->name, "{} is not a DataType, for {}", static_cast<int>(type), name);
    allowed.bits |= std::uint64_t{1} << static_cast<unsigned>(type);
  }
}

void HostOpDraft::add_integer(std::string_view name) {
  add_argument_name(*state_, state_->integers, "integers", max_list_length, name);
}

void HostOpDraft::add_real(std::string_view name) {
  add_argument_name(*state_, state_->reals, "reals", max_list_length, name);
}

void HostOpDraft::allow_in_place() { state_->op.element_wise = true; }

void HostOpDraft::set_check(Callback<HostOutline> check) { state_->check = std::move(check); }

HostOp HostOpDraft::finish(Callback<HostItem> function) && {
  HostOpState& state = *state_;
  if (function.call == nullptr) refuse_spec(state.name, "its function is empty");
  state.function = std::move(function);

  for (const auto* list : {&state.operands, &state.integers, &state.reals}) {
    state.names.insert(state.names.end(), list->begin(), list->end());
  }
  const Op::Names names = state.names;
  state.op.name = state.name;
  state.op.number = SHEAF_OP_HOST_FUNCTION;
  state.op.operands = names.first(state.operands.size());
  state.op.integers = names.subspan(state.operands.size(), state.integers.size());
  state.op.reals = names.last(state.reals.size());
  return Access::make<HostOp>(register_host_op(std::move(state_)));
}

}  // namespace detail

std::string HostOp::name() const { return held(state_, "HostOp").op->name; }

OpInfo HostOp::info() const { return held(state_, "HostOp").op->info(); }

}  // namespace sheaf
