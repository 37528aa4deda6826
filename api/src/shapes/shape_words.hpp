// ND4J's layout of a shape: rank, extents, strides, flags, element-wise stride, order. Nothing here needs a backend.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "sheaf/shape_helper.hpp"

namespace sheaf::detail {

/// A ShapeDescriptor whose lists are borrowed, so that looking a shape up allocates nothing.
struct ShapeView {
  DataType type;
  Layout layout;
  std::span<const std::int64_t> extents;
  std::span<const std::int64_t> strides;
  bool empty;
};

inline ShapeView view_of(const ShapeDescriptor& shape) {
  return {shape.type, shape.layout, shape.extents, shape.strides, shape.empty};
}

inline constexpr std::int64_t compressed_flag = 4;
inline constexpr std::int64_t empty_flag = 8;
inline constexpr std::int64_t c_order = 99;
inline constexpr std::int64_t f_order = 102;

/// ND4J's flags for the type, or Sheaf's own where ND4J lacks it. Throws for a value that is no DataType.
std::int64_t flags_of(DataType type);

/// The type that a flags word names, whether or not it marks an empty shape. Throws, and names the cause, for any other
/// word: an untyped one, strings, sparse or compressed data.
DataType type_of_flags(std::int64_t flags);

/// How far a shape's elements lie from element (0, 0, ...), on each side. The difference fits in 64 signed bits.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

/// Reads words that are known to be well formed.
class WordReader {
 public:
  explicit WordReader(std::span<const std::int64_t> words) : words_(words) {}

  [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(words_.front()); }
  [[nodiscard]] std::span<const std::int64_t> extents() const { return words_.subspan(1, rank()); }
  [[nodiscard]] std::span<const std::int64_t> strides() const { return words_.subspan(1 + rank(), rank()); }
  [[nodiscard]] std::int64_t flags() const { return words_[words_.size() - 3]; }
  [[nodiscard]] std::int64_t element_wise_stride() const { return words_[words_.size() - 2]; }
  [[nodiscard]] Layout layout() const { return words_.back() == f_order ? Layout::column_major : Layout::row_major; }
  [[nodiscard]] bool empty() const { return (flags() & empty_flag) != 0; }

  /// The number of elements.
  [[nodiscard]] std::int64_t length() const;

  [[nodiscard]] Reach reach() const;

  /// Throws unless every element lies in a buffer of that length, when element (0, 0, ...) is at `offset`.
  void check_fits(std::int64_t buffer_length, std::int64_t offset = 0) const;

 private:
  std::span<const std::int64_t> words_;
};

/// The checked words of one shape. All the ways to describe a scalar, or an empty shape, give the same ones.
class ShapeWords {
 public:
  explicit ShapeWords(const ShapeView& shape);

  /// The same as for their descriptor. Throws if the strides belie the element-wise stride of `words`.
  explicit ShapeWords(std::span<const std::int64_t> words);

  [[nodiscard]] const std::int64_t* data() const { return words_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<const std::int64_t> words() const { return {data(), size()}; }
  [[nodiscard]] WordReader reader() const { return WordReader(words()); }

 private:
  void set_step(std::int64_t element_wise_stride, Layout layout);

  std::array<std::int64_t, 2 * max_rank + 4> words_;
  std::size_t size_;
};

/// Checks the rank, the number of words, the flags and the order, and ignores the element-wise stride, which files do
/// not keep true. ShapeWords checks the rest. The result borrows `words`.
///
/// `fallback` is the type where the flags name none: where they are 0, as in old files, or mark compressed data.
ShapeView parse_words(std::span<const std::int64_t> words, std::optional<DataType> fallback = std::nullopt);

}  // namespace sheaf::detail
