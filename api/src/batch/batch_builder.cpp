#include "batch/batch_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "batch/complex_parts.hpp"
#include "device/shape_state.hpp"
#include "sets/bounds.hpp"
#include "sheaf/batch.hpp"
#include "support/access.hpp"

namespace sheaf::detail {
namespace {

constexpr std::size_t max_names = 1024;

bool same_number(const Scalar* scalar, const sheaf_real& real) {
  return !Access::in_buffer(*scalar) && real.address == 0 &&
         std::bit_cast<std::uint64_t>(Access::value(*scalar)) == std::bit_cast<std::uint64_t>(real.value);
}

bool is_absent(const Matrix& matrix) {
  return Access::region(matrix).storage == nullptr && matrix.rows() == 0 && matrix.cols() == 0;
}

std::uint8_t item_type(const Op& op, std::span<const sheaf_operand> operands) {
  for (std::size_t i = operands.size(); i-- > 0;) {
    if (operands[i].type != 0 && has_bit(op.typing, i)) return static_cast<std::uint8_t>(operands[i].type);
  }
  return 0;
}

std::uint32_t append_integers(Items& to, std::span<const std::int64_t> values) {
  const std::uint32_t first = next_entry(to.integers, values.size(), "integers");
  std::ranges::copy(values, to.integers.extend(values.size()));
  return first;
}

sheaf_column column_for(const SetColumn& set, const Matrix& cover, const sheaf_operand& whole) {
  if (!set) return {};
  return {.packed = set.members->packed(),
          .strided = set.members->strided(),
          .picks = set.picks ? set.picks->numbers.data() : nullptr,
          .origin = cover.offset(),
          .set_size = set.members->size(),
          .element_size = static_cast<std::uint16_t>(size_of(static_cast<DataType>(whole.type))),
          .transposed = static_cast<std::uint16_t>(set.transposed ? 1 : 0),
          .members_id = set.members->id(),
          .picks_id = set.picks ? set.picks->id : 0};
}

}  // namespace

[[gnu::cold]] void BatchBuilder::record_fault(const Op& op, std::size_t index, ErrorCode code,
                                              std::string_view argument, std::string_view problem) {
  if (!fault_) fault_ = {index, code, std::string(op.name), fmt::format("{} {}", argument, problem)};
}

[[gnu::cold, gnu::noinline]] void BatchBuilder::record_fault(const Op& op, std::string_view argument,
                                                             const Matrix& matrix) {
  if (fault_) return;
  const auto record = [&](ErrorCode code, std::string_view problem) {
    record_fault(op, items_->items.size(), code, argument, problem);
  };
  const Region& region = Access::region(matrix);
  if (region.storage == nullptr) {
    record(ErrorCode::invalid_argument, "has no buffer: it was not set, or its DataBuffer is empty");
  } else if (matrix.rows() < 0 || matrix.cols() < 0) {
    record(ErrorCode::invalid_argument, fmt::format("has the negative size {} x {}", matrix.rows(), matrix.cols()));
  } else {
    record(ErrorCode::out_of_range, out_of_bounds(matrix, region.length));
  }
}

/// False, with an absent operand as the result, unless the matrix lies inside a buffer.
[[gnu::always_inline]] inline bool BatchBuilder::resolve(const Matrix& matrix, sheaf_operand& operand) {
  const Region& region = Access::region(matrix);
  const std::int64_t rows = matrix.rows();
  const std::int64_t cols = matrix.cols();
  const bool has_elements = rows > 0 && cols > 0;
  if (region.storage == nullptr || rows < 0 || cols < 0 || (has_elements && !fits(matrix, region.length))) {
    operand = {};
    return false;
  }
  operand = {.address = has_elements ? region.storage->address_of(region.start + matrix.offset()) : 0,
             .rows = rows,
             .cols = cols,
             .row_stride = has_elements && rows > 1 ? matrix.row_stride() : 0,
             .col_stride = has_elements && cols > 1 ? matrix.col_stride() : 0,
             .type = static_cast<std::uint32_t>(region.storage->type()),
             .buffer = storages_.index_of(*region.storage)};
  return true;
}

/// Returns where the item's reals start. Most items repeat the numbers of the one before, and share them.
inline std::uint32_t BatchBuilder::append_reals(Items& to, const Op& op, std::span<const Scalar* const> reals) {
  if (reals.size() <= to.reals.size()) {
    const std::size_t last = to.reals.size() - reals.size();
    if (std::equal(reals.begin(), reals.end(), to.reals.data() + last, same_number))
      return static_cast<std::uint32_t>(last);
  }
  const auto first = next_entry(to.reals, reals.size(), "reals");
  for (std::size_t i = 0; i < reals.size(); ++i) {
    sheaf_operand element{};
    if (Access::in_buffer(*reals[i]) && !resolve(Access::element(*reals[i]), element)) {
      record_fault(op, op.reals[i], Access::element(*reals[i]));
    }
    *to.reals.extend(1) = {Access::value(*reals[i]), element.address, element.type, element.buffer};
  }
  return first;
}

[[gnu::always_inline]] inline void BatchBuilder::append_item(Items& to, const Op& op,
                                                             std::span<const Matrix* const> operands,
                                                             std::span<const Scalar* const> reals) {
  if (size() == Batch::max_size) check_room(1);
  const auto first_operand = next_entry(to.operands, operands.size(), "operands");
  sheaf_operand* resolved = to.operands.extend(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (resolve(*operands[i], resolved[i])) continue;
    if (!has_bit(op.optional, i) || !is_absent(*operands[i])) record_fault(op, op.operands[i], *operands[i]);
  }
  const std::uint32_t first_real = append_reals(to, op, reals);

  sheaf_item& item = *to.items.extend(1) = {};
  const Op& chosen = with_signature_for(op, {resolved, operands.size()});
  item.op = chosen.number;
  item.type = item_type(chosen, {resolved, operands.size()});
  item.operand_count = static_cast<std::uint8_t>(operands.size());
  item.real_count = static_cast<std::uint8_t>(reals.size());
  item.first_operand = first_operand;
  item.first_real = first_real;
}

/// For the last item, whose integers are the last of the batch's.
void BatchBuilder::append_complex_parts(Items& to, const Op& op, std::span<const Matrix* const> operands,
                                        std::span<const Scalar* const> reals) {
  const std::size_t index = to.items.size() - 1;
  sheaf_item& item = to.items[index];
  const ComplexParts parts(op, item, operands, reals);
  if (!parts.problem.empty()) return record_fault(op, index, ErrorCode::invalid_argument, parts.culprit, parts.problem);
  if (parts.integers.empty()) return;
  if (item.op == SHEAF_OP_COPY) item.op = SHEAF_OP_CONJUGATE_COPY;
  item.first_integer = append_integers(to, parts.integers) - item.integer_count;
  item.integer_count += parts.integers.size();
}

void BatchBuilder::append(const Op& op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals) {
  Items& to = items_.edit();
  all_or_nothing([&] {
    append_item(to, op, operands, reals);
    if (may_have_complex_parts(operands, reals)) append_complex_parts(to, op, operands, reals);
  });
}

void BatchBuilder::append_extras(Items& to, const Extras& extras) {
  sheaf_item& item = to.items[to.items.size() - 1];
  item.integer_count = static_cast<std::uint8_t>(extras.integers.size());
  item.first_integer = append_integers(to, extras.integers);

  item.array_count = static_cast<std::uint8_t>(extras.arrays.size());
  item.first_array = next_entry(to.arrays, extras.arrays.size(), "integer arrays");
  for (const std::span<const std::int64_t> array : extras.arrays) {
    const std::uint32_t first = append_integers(to, array);
    *to.arrays.extend(1) = {first, static_cast<std::uint32_t>(array.size())};
  }

  item.shape_count = static_cast<std::uint8_t>(extras.shapes.size());
  item.first_shape = next_entry(to.shapes, extras.shapes.size(), "shapes");
  for (const ShapeInfo& shape : extras.shapes) {
    const sheaf_shape placed{shape.device_address(), shape.words().data()};
    shape_entries_.push_back(Access::state(shape)->entry);
    *to.shapes.extend(1) = placed;
  }
}

void BatchBuilder::append(const Op& op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals,
                          const Extras& extras) {
  Items& to = items_.edit();
  all_or_nothing([&] {
    append_item(to, op, operands, reals);
    append_extras(to, extras);
    if (may_have_complex_parts(operands, reals)) append_complex_parts(to, op, operands, reals);
  });
}

void BatchBuilder::append_group(const Op& op, std::span<const Matrix* const> operands, std::span<const SetColumn> sets,
                                std::span<const std::int64_t> integers, std::span<const Scalar* const> reals,
                                std::size_t count) {
  Op widened = op;
  widened.schema = nullptr;  // its signature has been chosen
  widened.optional |= ~std::uint64_t{0} << op.operands.size();
  const auto first_number = static_cast<std::uint32_t>(Numbering::first_member_number + size());
  append(widened, operands, reals, {.integers = integers});

  Items& to = items_.edit();
  const auto index = static_cast<std::uint32_t>(to.items.size() - 1);
  sheaf_item& item = to.items[index];
  item.is_group = 1;
  item.first_shape = static_cast<std::uint32_t>(to.groups.size());
  to.groups.push_back({.item = index,
                       .member_count = static_cast<std::uint32_t>(count),
                       .first_number = first_number,
                       .first_column = next_entry(to.columns, sets.size(), "sets"),
                       .order = nullptr,
                       .chain_starts = nullptr,
                       .chain_count = 0,
                       .reserved = 0});
  to.further_members += count - 1;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    to.sets.push_back(sets[i]);
    to.columns.push_back(column_for(sets[i], *operands[i], to.operands[item.first_operand + i]));
  }
}

void BatchBuilder::append_refused(std::string_view op, const Error& fault) {
  make_room(1);
  if (!fault_) fault_ = {items_->items.size(), fault.code(), std::string(op), fault.what()};
  *items_.edit().items.extend(1) = {};
}

std::uint32_t BatchBuilder::number_for(std::string_view name, const std::shared_ptr<const HostOpState>& host) {
  const auto is_it = [&](const NamedOp& op) { return op.host == host && (host != nullptr || op.name == name); };
  const auto place = static_cast<std::size_t>(std::ranges::find_if(named_ops_, is_it) - named_ops_.begin());
  if (place == max_names) {
    fail(ErrorCode::out_of_range, "a batch holds at most {} different ops of plugins and programs", place);
  }
  if (place == named_ops_.size()) named_ops_.push_back({std::string(name), host});
  return static_cast<std::uint32_t>(SHEAF_OP_FIRST_PRIVATE + place);
}

void BatchBuilder::check_room(std::size_t items) const {
  if (items <= Batch::max_size - size()) return;
  fail(ErrorCode::out_of_range, "a batch holds at most {} items; it has {}, and {} more were asked for",
       Batch::max_size, size(), items);
}

void BatchBuilder::make_room(std::size_t items) {
  check_room(items);
  items_.edit().items.make_room(items);
  items_.edit().operands.make_room(3 * items);
}

// NOLINTNEXTLINE(bugprone-exception-escape)
void BatchBuilder::clear() noexcept {
  roll_back({});
  items_.edit().numbering.clear();
  named_ops_.clear();
  scratch_ = {};
}

/// It cannot throw, since the items have been edited since they were last shared.
// NOLINTNEXTLINE(bugprone-exception-escape)
void BatchBuilder::roll_back(const Mark& mark) noexcept {
  Items& to = items_.edit();
  for (; !to.groups.empty() && to.groups.back().item >= mark.items; to.groups.pop_back()) {
    to.further_members -= to.groups.back().member_count - 1;
    to.columns.resize(to.groups.back().first_column);
    to.sets.resize(to.groups.back().first_column);
  }
  to.items.truncate(mark.items);
  to.operands.truncate(mark.operands);
  to.reals.truncate(mark.reals);
  to.integers.truncate(mark.integers);
  to.arrays.truncate(mark.arrays);
  to.shapes.truncate(mark.shapes);
  shape_entries_.resize(mark.shapes);
  storages_.truncate(mark.storages);
  if (fault_ && fault_->index >= mark.items) fault_.reset();
}

}  // namespace sheaf::detail
