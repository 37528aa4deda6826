// Many gemms at once, in the form that block-sparse codes hold them.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>

#include "sheaf/data_buffer.hpp"
#include "sheaf/operands.hpp"

namespace sheaf {

/// A contiguous range of integers of any width.
template <class Range>
concept IntegerArray = std::ranges::contiguous_range<Range> && std::integral<std::ranges::range_value_t<Range>>;

/// Borrows a contiguous array of integers of any width, such as a std::vector<int> or a std::span<const size_t>.
class Integers {
 public:
  Integers() = default;

  template <IntegerArray Range>
  Integers(const Range& values)  // NOLINT(google-explicit-constructor): converts, like std::span
      : data_(std::ranges::data(values)),
        size_(std::ranges::size(values)),
        type_(data_type_of<std::ranges::range_value_t<Range>>) {}

  [[nodiscard]] const void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] DataType type() const noexcept { return type_; }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  DataType type_ = DataType::i64;
};

/// Many gemms in one call to Batch::add. Item i is a Gemm of the `m[i]` x `k[i]` matrix at `a_offsets[i]` and the
/// `k[i]` x `n[i]` matrix at `b_offsets[i]`, into the `m[i]` x `n[i]` matrix at `c_offsets[i]`. Each matrix is packed.
/// The six arrays have one length, and are needed only until Batch::add returns. Set `beta = 1` for items that add into
/// shared blocks.
struct Gemms {
  DataBuffer a;
  DataBuffer b;
  DataBuffer c;
  Integers m;
  Integers n;
  Integers k;
  Integers a_offsets;
  Integers b_offsets;
  Integers c_offsets;
  Scalar alpha = 1;
  Scalar beta = 0;
  /// A block that is stored transposed has the other layout.
  Layout a_layout = Layout::row_major;
  Layout b_layout = Layout::row_major;
  Layout c_layout = Layout::row_major;
};

}  // namespace sheaf
