#include "batch/aggregates/reader.hpp"

#include "ops/op.hpp"
#include "support/access.hpp"

namespace sheaf::detail {

void check_count(std::string_view kind, std::size_t count, std::size_t least, std::size_t most) {
  if (count < least || count > most) reject(ErrorCode::invalid_argument, "{}", wrong_count(kind, count, least, most));
}

std::int64_t AggregateReader::index(std::size_t which, std::string_view name, std::int64_t least,
                                    std::int64_t most) const {
  const std::int64_t value = index(which);
  if (value >= least && value <= most) return value;
  reject(ErrorCode::out_of_range, "{} (index argument {}) is {}; it must be {}", name, which, value,
         most == INT64_MAX ? fmt::format("at least {}", least) : fmt::format("from {} to {}", least, most));
}

std::span<const std::int64_t> AggregateReader::array(std::size_t which, std::string_view name, std::int64_t count,
                                                     std::int64_t limit) const {
  std::span<const std::int64_t> values;
  if (which < item_.int_arrays.size()) values = item_.int_arrays[which];
  if (std::ssize(values) < count) {
    reject(ErrorCode::invalid_argument, "{} (integer array {}) has length {}, but the index arguments ask for {}", name,
           which, values.size(), count);
  }
  for (std::int64_t i = 0; i < count; ++i) {
    if (values[i] >= 0 && values[i] < limit) continue;
    reject(ErrorCode::out_of_range, "{}[{}] is {}; it must be from 0 to {}", name, i, values[i], limit - 1);
  }
  return values.first(count);
}

std::int64_t AggregateReader::seed(std::size_t which) const {
  const RealArgument& seed = item_.real_arguments[which];
  if (const auto integer = seed.integer()) return static_cast<std::int64_t>(*integer);
  if (Access::in_buffer(seed.scalar()))
    reject(ErrorCode::invalid_argument, "the seed must be a number, not an element");
  if (Access::imaginary(seed.scalar()) != 0) reject(ErrorCode::invalid_argument, "the seed must be real");
  const double value = Access::value(seed.scalar());
  if (value >= 0 && value < 0x1p64) return static_cast<std::int64_t>(static_cast<std::uint64_t>(value));
  if (value < 0 && value >= -0x1p63) return static_cast<std::int64_t>(value);
  reject(ErrorCode::out_of_range, "the seed is {}; it must fit in 64 bits", value);
}

Region AggregateReader::elements(std::size_t which, std::string_view name) const {
  if (which >= item_.arguments.size() || !item_.arguments[which]) {
    reject(ErrorCode::invalid_argument, "{} (argument {}) is absent, but the item needs it", name, which);
  }
  const Matrix& matrix = item_.arguments[which].operand();
  const Region& region = Access::region(matrix);
  const std::int64_t rows = matrix.rows();
  const std::int64_t cols = matrix.cols();
  if (rows < 0 || cols < 0) reject(ErrorCode::invalid_argument, "{} has the negative size {} x {}", name, rows, cols);
  if (rows == 0 || cols == 0) return {region.storage, region.start, 0};
  if ((cols > 1 && matrix.col_stride() != 1) || (rows > 1 && matrix.row_stride() != cols)) {
    reject(ErrorCode::invalid_argument, "{} ({} x {}) has the strides {} and {}; ND4J's ops take only packed elements",
           name, rows, cols, matrix.row_stride(), matrix.col_stride());
  }
  std::int64_t length = 0;
  if (__builtin_mul_overflow(rows, cols, &length) || matrix.offset() < 0 || length > region.length - matrix.offset()) {
    reject(ErrorCode::out_of_range, "{} ({} x {}, offset {}) does not fit its buffer of length {}", name, rows, cols,
           matrix.offset(), region.length);
  }
  return {region.storage, region.start + matrix.offset(), length};
}

Vector AggregateReader::vector(std::size_t which, std::string_view name, std::int64_t length) const {
  return Access::vector(elements(which, name), length, 0, 1);
}

}  // namespace sheaf::detail
