// Array::packed: gathering elements from any strides.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "buffer/buffer_state.hpp"
#include "plan/plan_state.hpp"
#include "sheaf/array.hpp"
#include "sheaf/backend.hpp"
#include "sheaf/shape_helper.hpp"
#include "support/access.hpp"
#include "support/convert.hpp"

namespace sheaf {
namespace {

struct Axis {
  std::int64_t extent;
  std::int64_t stride;

  bool operator==(const Axis&) const = default;
};

/// The axes whose strides matter, with the one that varies fastest in `layout` last.
std::vector<Axis> axes_of(const ShapeInfo& shape, Layout layout) {
  std::vector<Axis> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape.extents()[axis] > 1) axes.push_back({shape.extents()[axis], shape.strides()[axis]});
  }
  if (layout == Layout::column_major) std::ranges::reverse(axes);
  return axes;
}

/// Returns the end of what it wrote.
std::byte* gather(DataType type, std::span<const Axis> axes, const std::byte* from, std::byte* to) {
  const auto size = static_cast<std::int64_t>(size_of(type));
  const Axis axis = axes.front();
  if (axes.size() == 1) {
    detail::convert(type, from, axis.stride, type, to, 1, axis.extent);
    return to + axis.extent * size;
  }
  for (std::int64_t i = 0; i < axis.extent; ++i) to = gather(type, axes.subspan(1), from + i * axis.stride * size, to);
  return to;
}

/// Joins neighbours that step through the elements as one axis would.
std::vector<Axis> merged(const std::vector<Axis>& axes) {
  std::vector<Axis> fewer;
  for (const Axis axis : axes) {
    std::int64_t span = 0;
    if (!fewer.empty() && !__builtin_mul_overflow(axis.extent, axis.stride, &span) && fewer.back().stride == span) {
      fewer.back() = {fewer.back().extent * axis.extent, axis.stride};
    } else {
      fewer.push_back(axis);
    }
  }
  return fewer;
}

/// The gathering as copies of matrices, whose sides are the two longest axes.
class MatrixCopies {
 public:
  explicit MatrixCopies(const std::vector<Axis>& axes) {
    std::vector<Axis> fastest_first = merged(axes);
    std::ranges::reverse(fastest_first);
    std::int64_t packed_stride = 1;
    for (const Axis axis : fastest_first) {
      axes_.push_back({axis.extent, axis.stride, packed_stride});
      packed_stride *= axis.extent;
    }
    if (axes_.size() == 1) axes_.push_back({1, 0, packed_stride});
    std::ranges::stable_sort(axes_, std::greater(), &BothWays::extent);
    if (axes_[0].to_stride > axes_[1].to_stride) std::swap(axes_[0], axes_[1]);
  }

  /// False if the items would outweigh their elements.
  [[nodiscard]] bool worthwhile() const { return axes_.size() == 2 || axes_[0].extent * axes_[1].extent >= 256; }

  void add_to(Batch& batch, const DataBuffer& from, std::int64_t from_offset, const DataBuffer& to,
              std::int64_t to_offset = 0, std::size_t axis = 2) const {
    if (axis == axes_.size()) {
      const BothWays& cols = axes_[0];
      const BothWays& rows = axes_[1];
      return batch.add(
          Copy{.from = from.matrix(rows.extent, cols.extent, from_offset, rows.from_stride, cols.from_stride),
               .to = to.matrix(rows.extent, cols.extent, to_offset, rows.to_stride, cols.to_stride)});
    }
    for (std::int64_t i = 0; i < axes_[axis].extent; ++i) {
      add_to(batch, from, from_offset + i * axes_[axis].from_stride, to, to_offset + i * axes_[axis].to_stride,
             axis + 1);
    }
  }

 private:
  struct BothWays {
    std::int64_t extent, from_stride, to_stride;
  };

  std::vector<BothWays> axes_;  // the columns, the rows, and then the rest
};

/// An empty handle if this is better done on the host.
DataBuffer gathered_on_device(const DataBuffer& from, std::int64_t offset, const std::vector<Axis>& axes,
                              std::int64_t length) {
  const Backend backend = from.backend();
  if (length == 0 || backend.host_addressable() || !backend.supports("copy", from.type())) return {};
  const MatrixCopies copies(axes);
  if (!copies.worthwhile() || detail::storage_of(from).mirrored()) return {};
  DataBuffer result = backend.allocate(from.type(), length);
  Batch batch;
  copies.add_to(batch, from, offset, result);
  detail::run_own_items(*detail::state_of(from).backend, *detail::Access::state(batch));
  return result;
}

}  // namespace

Array Array::packed(Layout layout) const {
  held(detail::Access::state(shape_), "Array");
  const DataType type = shape_.type();
  const Backend backend = buffer_.backend();
  const ShapeInfo shape = backend.shapes().get({.type = type,
                                                .layout = layout,
                                                .extents = {shape_.extents().begin(), shape_.extents().end()},
                                                .empty = shape_.is_empty()});
  const std::vector<Axis> axes = axes_of(shape_, layout);
  if (axes == axes_of(shape, layout)) return {buffer_.view({.offset = offset_, .length = shape.length()}), shape};
  throw_unseen_failures(detail::state_of(buffer_));
  if (DataBuffer result = gathered_on_device(buffer_, offset_, axes, shape.length())) return {std::move(result), shape};

  const Mapping<const std::byte> from = buffer_.map<const std::byte>();
  const DataBuffer result = backend.allocate(type, shape.length());
  Mapping<std::byte> to = result.map<std::byte>();
  gather(type, axes, from.data() + offset_ * size_of(type), to.data());
  to.unmap();
  result.flush();  // a new buffer starts clean
  return {result, shape};
}

}  // namespace sheaf
