// The type, extents and strides of an array.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/export.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/plugin/data_type.hpp"

namespace sheaf {

class Backend;

namespace detail {
struct ShapeState;
}  // namespace detail

/// The most extents that a shape has.
inline constexpr int max_rank = 32;

/// A shape, spelt out for ShapeHelper::get.
struct ShapeDescriptor {
  DataType type = DataType::f32;
  /// Strides that step evenly through the elements in only the other layout select that one.
  Layout layout = Layout::row_major;
  std::vector<std::int64_t> extents{};
  /// In elements, of any sign, and one for each extent. With none, the elements are packed in `layout`.
  std::vector<std::int64_t> strides{};
  /// Tells the empty shape of rank 0 from a scalar. At any other rank, an extent of 0 makes a shape empty.
  bool empty = false;
};

/// A reference-counted handle to an interned shape, from ShapeHelper. It is immutable, so any thread may use it, and it
/// keeps its backend alive. Its spans are valid while any handle to the shape is held.
class SHEAF_API ShapeInfo {
 public:
  /// Holds nothing; any use but comparing throws.
  ShapeInfo() = default;

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// True for equal words on one backend. Compares only addresses.
  [[nodiscard]] bool operator==(const ShapeInfo& other) const noexcept;

  [[nodiscard]] Backend backend() const;

  /// In host memory, in ND4J's layout: rank, extents, strides, flags, element-wise stride, order.
  [[nodiscard]] std::span<const std::int64_t> words() const;

  /// Where the backend's kernels read the words. It is `words().data()` if the host can address the backend's memory.
  [[nodiscard]] std::uint64_t device_address() const;

  [[nodiscard]] DataType type() const;
  [[nodiscard]] Layout layout() const;
  [[nodiscard]] int rank() const;
  [[nodiscard]] std::span<const std::int64_t> extents() const;
  [[nodiscard]] std::span<const std::int64_t> strides() const;

  /// The number of elements: 1 for a scalar, 0 for an empty shape.
  [[nodiscard]] std::int64_t length() const;
  [[nodiscard]] bool is_empty() const;

  /// If above 0, the i-th element in the order of `layout()` is at i times this.
  [[nodiscard]] std::int64_t element_wise_stride() const;

  [[nodiscard]] ShapeDescriptor descriptor() const {
    return {.type = type(),
            .layout = layout(),
            .extents = {extents().begin(), extents().end()},
            .strides = {strides().begin(), strides().end()},
            .empty = is_empty()};
  }

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::ShapeState> state_;
};

}  // namespace sheaf
