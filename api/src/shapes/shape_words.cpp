#include "shapes/shape_words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

using Numbers = std::span<const std::int64_t>;

/// The axis that is `place`-th from the one that varies fastest.
std::size_t axis_at(std::size_t place, std::size_t rank, Layout layout) {
  return layout == Layout::row_major ? rank - 1 - place : place;
}

void check_rank(std::int64_t rank) {
  if (rank < 0 || rank > max_rank) {
    fail(ErrorCode::out_of_range, "a shape cannot have rank {}; ranks go from 0 to {}", rank, max_rank);
  }
}

/// True if the shape has no elements.
bool check_extents(const ShapeView& shape) {
  bool has_zero = false;
  bool overflows = false;
  std::int64_t length = 1;
  for (const std::int64_t extent : shape.extents) {
    if (extent < 0) fail(ErrorCode::invalid_argument, "a shape cannot have the negative extent {}", extent);
    has_zero |= extent == 0;
    overflows |= __builtin_mul_overflow(length, extent, &length);
  }
  if (has_zero) return true;
  if (overflows) {
    fail(ErrorCode::out_of_range, "the shape {} has too many elements; the limit is 2^63 - 1", shape.extents);
  }
  if (shape.empty && !shape.extents.empty()) {
    fail(ErrorCode::invalid_argument, "the shape {} is marked empty, but none of its extents is 0", shape.extents);
  }
  return shape.empty;
}

Reach checked_reach(Numbers extents, Numbers strides) {
  Reach reach;
  bool overflows = false;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::int64_t distance = 0;
    overflows |= __builtin_mul_overflow(extents[axis] - 1, strides[axis], &distance);
    std::int64_t& side = distance < 0 ? reach.lowest : reach.highest;
    overflows |= __builtin_add_overflow(side, distance, &side);
  }
  if (std::int64_t width = 0; overflows || __builtin_sub_overflow(reach.highest, reach.lowest, &width)) {
    fail(ErrorCode::out_of_range, "the strides {} put elements of the shape {} more than 2^63 - 1 apart", strides,
         extents);
  }
  return reach;
}

void pack_strides(Numbers extents, Layout layout, std::span<std::int64_t> strides) {
  std::int64_t stride = 1;
  for (std::size_t place = 0; place < extents.size(); ++place) {
    const std::size_t axis = axis_at(place, extents.size(), layout);
    strides[axis] = stride;
    stride *= extents[axis];
  }
}

/// The k above 0 for which the i-th element in the layout's order is at i * k, or else 0.
std::int64_t even_step(Numbers extents, Numbers strides, Layout layout) {
  std::int64_t step = 1;
  std::int64_t passed = 1;
  for (std::size_t place = 0; place < extents.size(); ++place) {
    const std::size_t axis = axis_at(place, extents.size(), layout);
    if (extents[axis] == 1) continue;
    if (passed == 1) step = strides[axis];
    std::int64_t expected = 0;
    if (step <= 0 || __builtin_mul_overflow(step, passed, &expected) || strides[axis] != expected) return 0;
    passed *= extents[axis];
  }
  return step;
}

Layout other(Layout layout) { return layout == Layout::row_major ? Layout::column_major : Layout::row_major; }

void check_fields(const ShapeView& shape) {
  check_rank(std::ssize(shape.extents));
  if (shape.layout != Layout::row_major && shape.layout != Layout::column_major) {
    fail(ErrorCode::invalid_argument, "{} is not a Layout", static_cast<int>(shape.layout));
  }
  if (!shape.strides.empty() && shape.strides.size() != shape.extents.size()) {
    fail(ErrorCode::invalid_argument, "a shape of rank {} has {} strides; give one for each extent, or none",
         shape.extents.size(), shape.strides.size());
  }
}

}  // namespace

std::int64_t WordReader::length() const {
  const Numbers all = extents();
  return empty() ? 0 : std::accumulate(all.begin(), all.end(), std::int64_t{1}, std::multiplies());
}

Reach WordReader::reach() const { return empty() ? Reach{} : checked_reach(extents(), strides()); }

void WordReader::check_fits(std::int64_t buffer_length, std::int64_t offset) const {
  if (offset < 0 || offset > buffer_length) {
    fail(ErrorCode::out_of_range, "offset {} is outside a buffer of length {}", offset, buffer_length);
  }
  if (empty()) return;
  const auto [lowest, highest] = reach();
  if (lowest < -offset || highest >= buffer_length - offset) {
    fail(ErrorCode::out_of_range,
         "the shape {} with strides {} reaches from {} to {} around offset {}, outside a buffer of length {}",
         extents(), strides(), lowest, highest, offset, buffer_length);
  }
}

ShapeWords::ShapeWords(const ShapeView& shape) : size_(2 * shape.extents.size() + 4) {
  check_fields(shape);
  const bool empty = check_extents(shape);
  const std::size_t rank = shape.extents.size();
  const std::span<std::int64_t> strides = std::span(words_).subspan(1 + rank, rank);
  words_[0] = static_cast<std::int64_t>(rank);
  std::ranges::copy(shape.extents, &words_[1]);
  words_[size_ - 3] = flags_of(shape.type) | (empty ? empty_flag : 0);

  if (rank == 0) {
    set_step(1, Layout::row_major);
  } else if (empty) {
    std::ranges::fill(strides, 0);
    set_step(0, shape.layout);
  } else if (shape.strides.empty()) {
    pack_strides(shape.extents, shape.layout, strides);
    set_step(1, shape.layout);
  } else {
    checked_reach(shape.extents, shape.strides);
    std::ranges::copy(shape.strides, strides.begin());
    const std::int64_t own = even_step(shape.extents, strides, shape.layout);
    const std::int64_t mirrored = own == 0 ? even_step(shape.extents, strides, other(shape.layout)) : 0;
    set_step(std::max(own, mirrored), mirrored == 0 ? shape.layout : other(shape.layout));
  }
}

ShapeWords::ShapeWords(Numbers words) : ShapeWords(parse_words(words)) {
  const WordReader given(words);
  const std::int64_t claimed = given.element_wise_stride();
  // Old releases of ND4J write -1 where there is no even step.
  if (claimed < -1) {
    fail(ErrorCode::invalid_argument, "a shape cannot have the element-wise stride {}; write 0 for none", claimed);
  }
  if (given.rank() == 0 || reader().empty()) return;
  const std::int64_t step = even_step(given.extents(), given.strides(), given.layout());
  if (claimed > 0 && claimed != step && reader().length() > 1) {
    fail(ErrorCode::invalid_argument,
         "the shape {} with strides {} in order '{}' has the element-wise stride {}, but its words say {}",
         given.extents(), given.strides(), static_cast<char>(words.back()), step, claimed);
  }
}

void ShapeWords::set_step(std::int64_t element_wise_stride, Layout layout) {
  words_[size_ - 2] = element_wise_stride;
  words_[size_ - 1] = layout == Layout::row_major ? c_order : f_order;
}

ShapeView parse_words(Numbers words, std::optional<DataType> fallback) {
  if (words.empty()) fail(ErrorCode::invalid_argument, "a shape has at least 4 words, but there are none");
  check_rank(words.front());
  const WordReader reader(words);
  if (const std::size_t needed = 2 * reader.rank() + 4; words.size() != needed) {
    fail(ErrorCode::invalid_argument, "a shape of rank {} has {} words, but there are {}", reader.rank(), needed,
         words.size());
  }
  if (words.back() != c_order && words.back() != f_order) {
    fail(ErrorCode::invalid_argument, "a shape's last word is its order, 99 ('c') or 102 ('f'), but it is {}",
         words.back());
  }
  const bool untyped = (reader.flags() & ~(empty_flag | compressed_flag)) == 0;
  const DataType type = untyped && fallback ? *fallback : type_of_flags(reader.flags());
  return {type, reader.layout(), reader.extents(), reader.strides(), reader.empty()};
}

}  // namespace sheaf::detail
