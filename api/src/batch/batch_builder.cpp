#include "batch/batch_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "device/shape_state.hpp"
#include "sheaf/batch.hpp"
#include "support/access.hpp"

namespace sheaf::detail {
namespace {

__extension__ using Wide = __int128;  // holds the sum of two products of 64-bit numbers

constexpr std::size_t max_names = 1024;

/// The lowest and highest index that a matrix with elements touches.
struct MatrixReach {
  Wide lowest;
  Wide highest;

  explicit MatrixReach(const Matrix& matrix) {
    const Wide down = Wide{matrix.rows() - 1} * matrix.row_stride();
    const Wide across = Wide{matrix.cols() - 1} * matrix.col_stride();
    lowest = matrix.offset() + std::min<Wide>(down, 0) + std::min<Wide>(across, 0);
    highest = matrix.offset() + std::max<Wide>(down, 0) + std::max<Wide>(across, 0);
  }
};

/// Whether the matrix, which has elements, lies in the first `length` of them.
bool fits(const Matrix& matrix, std::int64_t length) {
  const std::int64_t rows = matrix.rows() - 1;
  const std::int64_t cols = matrix.cols() - 1;
  // Numbers from 0 to 2^31 - 1, which nearly all are, need no wide arithmetic.
  if (static_cast<std::uint64_t>(rows | cols | matrix.row_stride() | matrix.col_stride()) >> 31U == 0) {
    return matrix.offset() >= 0 && rows * matrix.row_stride() + cols * matrix.col_stride() < length - matrix.offset();
  }
  const MatrixReach reach(matrix);
  return reach.lowest >= 0 && reach.highest < length;
}

std::string out_of_bounds(const Matrix& matrix, std::int64_t length) {
  const MatrixReach reach(matrix);
  std::string reached = fmt::format("reaches element {} of a buffer of length {}",
                                    reach.lowest < 0 ? reach.lowest : reach.highest, length);
  if (matrix.rows() == 1 && matrix.cols() == 1) return reached;
  if (matrix.cols() == 1) {
    return fmt::format("(length {}, offset {}, stride {}) {}", matrix.rows(), matrix.offset(), matrix.row_stride(),
                       reached);
  }
  return fmt::format("({} x {}, offset {}, strides {} and {}) {}", matrix.rows(), matrix.cols(), matrix.offset(),
                     matrix.row_stride(), matrix.col_stride(), reached);
}

bool same_number(const Scalar* scalar, const sheaf_real& real) {
  return !Access::in_buffer(*scalar) && real.address == 0 &&
         std::bit_cast<std::uint64_t>(Access::value(*scalar)) == std::bit_cast<std::uint64_t>(real.value);
}

bool is_absent(const Matrix& matrix) {
  return Access::region(matrix).storage == nullptr && matrix.rows() == 0 && matrix.cols() == 0;
}

/// The descriptor of the signature that the operands fit.
const Op& with_signature_for(const Op& op, std::span<const sheaf_operand> operands) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no descriptor is a temporary
  if (op.schema == nullptr || op.schema->signatures.size() == 1 || op.runs_as) return op;
  return builtin_ops[op.schema->signature_for(operands).number];
}

std::uint8_t item_type(const Op& op, std::span<const sheaf_operand> operands) {
  for (std::size_t i = operands.size(); i-- > 0;) {
    if (operands[i].type != 0 && has_bit(op.typing, i)) return static_cast<std::uint8_t>(operands[i].type);
  }
  return 0;
}

/// Where `count` more entries of one of the arrays will start. The ABI numbers them in 32 bits.
template <class T>
std::uint32_t next_entry(const plugin::FlatArray<T>& array, std::size_t count, const char* kind) {
  constexpr std::size_t limit = std::numeric_limits<std::uint32_t>::max();
  if (array.size() + count > limit) fail(ErrorCode::out_of_range, "a batch holds at most {} {}", +limit, kind);
  return static_cast<std::uint32_t>(array.size());
}

}  // namespace

[[gnu::cold, gnu::noinline]] void BatchBuilder::record_fault(const Op& op, std::string_view argument,
                                                             const Matrix& matrix) {
  if (fault_) return;
  const auto record = [&](ErrorCode code, std::string_view problem) {
    fault_ = {size(), code, std::string(op.name), fmt::format("{} {}", argument, problem)};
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
inline std::uint32_t BatchBuilder::append_reals(const Op& op, std::span<const Scalar* const> reals) {
  if (reals.size() <= reals_.size()) {
    const std::size_t last = reals_.size() - reals.size();
    if (std::equal(reals.begin(), reals.end(), reals_.data() + last, same_number))
      return static_cast<std::uint32_t>(last);
  }
  const auto first = next_entry(reals_, reals.size(), "reals");
  for (std::size_t i = 0; i < reals.size(); ++i) {
    sheaf_operand element{};
    if (Access::in_buffer(*reals[i]) && !resolve(Access::element(*reals[i]), element)) {
      record_fault(op, op.reals[i], Access::element(*reals[i]));
    }
    *reals_.extend(1) = {Access::value(*reals[i]), element.address, element.type, element.buffer};
  }
  return first;
}

void BatchBuilder::append(const Op& op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals) {
  if (size() == Batch::max_size) make_room(1);
  all_or_nothing([&] {
    const auto first_operand = next_entry(operands_, operands.size(), "operands");
    sheaf_operand* resolved = operands_.extend(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (resolve(*operands[i], resolved[i])) continue;
      if (!has_bit(op.optional, i) || !is_absent(*operands[i])) record_fault(op, op.operands[i], *operands[i]);
    }
    const std::uint32_t first_real = append_reals(op, reals);

    sheaf_item& item = *items_.extend(1) = {};
    const Op& chosen = with_signature_for(op, {resolved, operands.size()});
    item.op = chosen.number;
    item.type = item_type(chosen, {resolved, operands.size()});
    item.operand_count = static_cast<std::uint8_t>(operands.size());
    item.real_count = static_cast<std::uint8_t>(reals.size());
    item.first_operand = first_operand;
    item.first_real = first_real;
  });
}

std::uint32_t BatchBuilder::append_integers(std::span<const std::int64_t> values) {
  const std::uint32_t first = next_entry(integers_, values.size(), "integers");
  std::ranges::copy(values, integers_.extend(values.size()));
  return first;
}

void BatchBuilder::append_extras(sheaf_item& item, const Extras& extras) {
  item.integer_count = static_cast<std::uint8_t>(extras.integers.size());
  item.first_integer = append_integers(extras.integers);

  item.array_count = static_cast<std::uint8_t>(extras.arrays.size());
  item.first_array = next_entry(arrays_, extras.arrays.size(), "integer arrays");
  for (const std::span<const std::int64_t> array : extras.arrays) {
    const std::uint32_t first = append_integers(array);
    *arrays_.extend(1) = {first, static_cast<std::uint32_t>(array.size())};
  }

  item.shape_count = static_cast<std::uint8_t>(extras.shapes.size());
  item.first_shape = next_entry(shapes_, extras.shapes.size(), "shapes");
  for (const ShapeInfo& shape : extras.shapes) {
    const sheaf_shape placed{shape.device_address(), shape.words().data()};
    shape_entries_.push_back(Access::state(shape)->entry);
    *shapes_.extend(1) = placed;
  }
}

void BatchBuilder::append(const Op& op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals,
                          const Extras& extras) {
  all_or_nothing([&] {
    append(op, operands, reals);
    append_extras(items_[size() - 1], extras);
  });
}

void BatchBuilder::append_refused(std::string_view op, const Error& fault) {
  make_room(1);
  if (!fault_) fault_ = {size(), fault.code(), std::string(op), fault.what()};
  *items_.extend(1) = {};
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

void BatchBuilder::make_room(std::size_t items) {
  if (items > Batch::max_size - size()) {
    fail(ErrorCode::out_of_range, "a batch holds at most {} items; it has {}, and {} more were asked for",
         Batch::max_size, size(), items);
  }
  items_.make_room(items);
  operands_.make_room(3 * items);
}

void BatchBuilder::roll_back(const Mark& mark) noexcept {
  items_.truncate(mark.items);
  operands_.truncate(mark.operands);
  reals_.truncate(mark.reals);
  integers_.truncate(mark.integers);
  arrays_.truncate(mark.arrays);
  shapes_.truncate(mark.shapes);
  shape_entries_.resize(mark.shapes);
  storages_.truncate(mark.storages);
  if (fault_ && fault_->item >= mark.items) fault_.reset();
}

sheaf_batch BatchBuilder::arrays() const {
  sheaf_batch batch{};
  batch.struct_size = sizeof batch;
  batch.item_count = static_cast<std::uint32_t>(items_.size());
  batch.operand_count = static_cast<std::uint32_t>(operands_.size());
  batch.shape_count = static_cast<std::uint32_t>(shapes_.size());
  batch.integer_count = static_cast<std::uint32_t>(integers_.size());
  batch.array_count = static_cast<std::uint32_t>(arrays_.size());
  batch.real_count = static_cast<std::uint32_t>(reals_.size());
  batch.items = items_.data();
  batch.operands = operands_.data();
  batch.shapes = shapes_.data();
  batch.integers = integers_.data();
  batch.arrays = arrays_.data();
  batch.reals = reals_.data();
  return batch;
}

}  // namespace sheaf::detail
