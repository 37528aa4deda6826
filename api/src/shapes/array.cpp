#include "sheaf/array.hpp"

#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "buffer/buffer_state.hpp"
#include "device/shape_state.hpp"
#include "plan/backend_state.hpp"
#include "sets/members.hpp"
#include "shapes/shape_words.hpp"
#include "support/access.hpp"

namespace sheaf {
namespace {

using detail::Access;
using detail::fail;

detail::WordReader operand_shape(const ShapeInfo& shape, std::size_t rank, std::string_view operand) {
  held(Access::state(shape), "Array");
  const detail::WordReader reader(shape.words());
  if (reader.rank() != rank) {
    fail(ErrorCode::invalid_argument, "an array of rank {} is not a {}, which has rank {}", reader.rank(), operand,
         rank);
  }
  return reader;
}

}  // namespace

Array::Array(DataBuffer buffer, ShapeInfo shape, std::int64_t offset)
    : buffer_(std::move(buffer)), shape_(std::move(shape)), offset_(offset) {
  detail::storage_of(buffer_).check_readable();
  if (buffer_.type() != shape_.type()) {
    fail(ErrorCode::invalid_argument, "the buffer holds {}, but the shape is of {}; cast the buffer first",
         name_of(buffer_.type()), name_of(shape_.type()));
  }
  if (Access::state(buffer_)->backend != Access::state(shape_)->backend) {
    fail(ErrorCode::invalid_argument, "the shape belongs to {}; get it from the buffer's backend",
         Access::state(shape_)->backend->device->told_apart_from(*Access::state(buffer_)->backend->device));
  }
  detail::WordReader(shape_.words()).check_fits(buffer_.length(), offset_);
}

Matrix Array::matrix() const {
  const detail::WordReader shape = operand_shape(shape_, 2, "matrix");
  return buffer_.matrix(shape.extents()[0], shape.extents()[1], offset_, shape.strides()[0], shape.strides()[1]);
}

Matrices Array::matrices() const {
  const detail::WordReader shape = operand_shape(shape_, 3, "set of matrices");
  const auto [count, rows, cols] = std::tuple(shape.extents()[0], shape.extents()[1], shape.extents()[2]);
  const auto [step, row_stride, col_stride] = std::tuple(shape.strides()[0], shape.strides()[1], shape.strides()[2]);
  if (count > detail::max_members) return buffer_.matrices({.rows = rows, .cols = cols, .count = count});  // refused
  std::vector<std::int64_t> offsets(count, offset_);
  for (std::int64_t i = 1; i < count && rows != 0 && cols != 0; ++i) offsets[i] = offsets[i - 1] + step;

  SetShape set{.rows = rows, .cols = cols, .offsets = offsets};
  const auto is_packed = [](std::int64_t size, std::int64_t stride, std::int64_t packed) {
    return size <= 1 || stride == packed;
  };
  if (is_packed(rows, row_stride, cols) && is_packed(cols, col_stride, 1)) return buffer_.matrices(set);
  set.layout = Layout::column_major;
  if (is_packed(rows, row_stride, 1) && is_packed(cols, col_stride, rows)) return buffer_.matrices(set);
  set.row_strides = row_stride;
  set.col_strides = col_stride;
  return buffer_.matrices(set);
}

Vector Array::vector() const {
  const detail::WordReader shape = operand_shape(shape_, 1, "vector");
  return buffer_.vector(shape.extents()[0], offset_, shape.strides()[0]);
}

}  // namespace sheaf
