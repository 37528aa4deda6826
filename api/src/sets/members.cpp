#include "sets/members.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "sets/bounds.hpp"
#include "sets/integer_arrays.hpp"
#include "support/access.hpp"
#include "support/fail.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {
namespace {

std::size_t member_count(const SetShape& shape) {
  if (!shape.rows.is_given() || !shape.cols.is_given()) fail(ErrorCode::invalid_argument, "a set needs rows and cols");
  if (shape.row_strides.is_given() != shape.col_strides.is_given()) {
    fail(ErrorCode::invalid_argument, "a set needs both row_strides and col_strides, or neither");
  }
  std::optional<std::int64_t> count = shape.count;
  std::string_view counted = "count";
  for (const auto& [name, field] : {std::pair{"rows", &shape.rows},
                                    {"cols", &shape.cols},
                                    {"offsets", &shape.offsets},
                                    {"row_strides", &shape.row_strides},
                                    {"col_strides", &shape.col_strides}}) {
    if (!field->array()) continue;
    const auto length = static_cast<std::int64_t>(field->array()->size());
    if (count && *count != length) {
      fail(ErrorCode::invalid_argument, "{} gives a set {} members but {} gives it {}; they must agree", counted,
           *count, name, length);
    }
    count = length;
    counted = name;
  }
  if (!count) fail(ErrorCode::invalid_argument, "a set with no array of sizes or offsets needs a count");
  if (*count < 0 || *count > max_members) {
    fail(ErrorCode::out_of_range, "a set has from 0 to {} members; this one would have {}", max_members, *count);
  }
  return static_cast<std::size_t>(*count);
}

[[noreturn]] void refuse_member(std::size_t number, const sheaf_strided_member& member, std::int64_t length) {
  if (member.rows < 0 || member.cols < 0) {
    fail(ErrorCode::invalid_argument, "member {} of the set has the negative size {} x {}", number, member.rows,
         member.cols);
  }
  fail(ErrorCode::out_of_range, "member {} of the set {}", number, out_of_bounds(Access::matrix({}, member), length));
}

/// The elements from a member's lowest to its highest. It must have some, and fit its buffer.
Interval range_of(const sheaf_strided_member& member) {
  const MatrixReach reach(Access::matrix({}, member));
  return {static_cast<std::uint64_t>(reach.lowest), static_cast<std::uint64_t>(reach.highest) + 1};
}

bool repeats_an_element(const sheaf_strided_member& member) {
  const auto [offset, rows, cols, row_stride, col_stride] = member;
  const std::uint64_t address = static_cast<std::uint64_t>(offset) + 1;  // as bytes, of which none has the address 0
  return overlaps_itself({address, rows, cols, rows > 1 ? row_stride : 0, cols > 1 ? col_stride : 0, SHEAF_U8, 0});
}

}  // namespace

/// Gives a shape's fields as 64-bit numbers, for a stretch of members at a time.
class Members::ShapeReader {
 public:
  explicit ShapeReader(const SetShape& given) : shape(given), count_(member_count(given)) {}

  [[nodiscard]] std::size_t count() const { return count_; }

  /// Loads the next stretch, and returns its length, which is 0 at the end.
  std::size_t next() {
    first += length_;
    length_ = std::min(count_ - first, rows.size());
    load(shape.rows, rows);
    load(shape.cols, cols);
    load(shape.offsets, offsets);
    load(shape.row_strides, row_strides);
    load(shape.col_strides, col_strides);
    return length_;
  }

  [[nodiscard]] sheaf_strided_member member(std::size_t i, std::int64_t offset) const {
    if (shape.row_strides.is_given()) return {offset, rows[i], cols[i], row_strides[i], col_strides[i]};
    const bool by_rows = shape.layout == Layout::row_major;
    return {offset, rows[i], cols[i], by_rows ? cols[i] : 1, by_rows ? 1 : rows[i]};
  }

  using Stretch = std::array<std::int64_t, 256>;

  const SetShape& shape;
  std::size_t first = 0;
  Stretch rows{}, cols{}, offsets{}, row_strides{}, col_strides{};

 private:
  void load(const PerMember& field, Stretch& to) const {
    if (const auto& array = field.array()) {
      visit_integers(*array, [&](auto entries) {
        std::ranges::transform(entries.subspan(first, length_), to.begin(),
                               [](auto entry) { return static_cast<std::int64_t>(+entry.value); });
      });
    } else if (field.number() && first == 0) {
      to.fill(*field.number());
    }
  }

  std::size_t count_;
  std::size_t length_ = 0;
};

Members::Members(const SetShape& shape, std::int64_t length) {
  if (shape.row_strides.is_given() || !read_packed(ShapeReader(shape), length))
    read_strided(ShapeReader(shape), length);
}

Members::Members(const Members& all, std::span<const std::uint32_t> numbers) : kept_transposed_(all.kept_transposed_) {
  std::ranges::transform(numbers, packed_.extend(numbers.size()), [&](std::uint32_t i) { return all.packed_[i]; });
  note_packed({packed_.data(), packed_.size()});
}

/// False if a dimension is out of the range of a packed member.
bool Members::read_packed(ShapeReader shape, std::int64_t length) {
  kept_transposed_ = shape.shape.layout == Layout::column_major;
  const auto& heights = kept_transposed_ ? shape.cols : shape.rows;
  const auto& widths = kept_transposed_ ? shape.rows : shape.cols;
  packed_.make_room(shape.count());
  std::int64_t next = 0;
  const auto add = [&](std::size_t i, std::int64_t offset) {
    const std::int64_t elements = heights[i] * widths[i];
    if ((offset < 0 || offset > length - elements) && elements != 0)
      refuse_member(shape.first + i, shape.member(i, offset), length);
    next = offset + elements;
    return sheaf_packed_member{offset, static_cast<std::int32_t>(heights[i]), static_cast<std::int32_t>(widths[i])};
  };
  while (const std::size_t count = shape.next()) {
    std::int64_t size_bits = 0;
    for (std::size_t i = 0; i < count; ++i) size_bits |= heights[i] | widths[i];
    if (static_cast<std::uint64_t>(size_bits) > INT32_MAX) return false;
    sheaf_packed_member* added = packed_.extend(count);
    if (shape.shape.offsets.is_given()) {
      for (std::size_t i = 0; i < count; ++i) added[i] = add(i, shape.offsets[i]);
      note_packed({added, count});
    } else {  // they ascend from 0, and end where the next would start
      for (std::size_t i = 0; i < count; ++i) added[i] = add(i, next);
      begin_ = 0;
      end_ = next;
      note_sizes({added, count});
    }
  }
  return true;
}

void Members::note_sizes(std::span<const sheaf_packed_member> added) {
  const sheaf_packed_member* first = packed_.data();
  rows_differ_ = rows_differ_ || std::ranges::any_of(added, [&](const auto& x) { return x.rows != first->rows; });
  cols_differ_ = cols_differ_ || std::ranges::any_of(added, [&](const auto& x) { return x.cols != first->cols; });
}

void Members::note_packed(std::span<const sheaf_packed_member> added) {
  note_sizes(added);
  std::int64_t begin = begin_;
  std::int64_t end = end_;
  bool ascend = ascend_;
  for (const sheaf_packed_member& member : added) {
    const std::int64_t elements = std::int64_t{member.rows} * member.cols;
    if (elements == 0) continue;
    ascend &= member.offset >= end;
    begin = std::min(begin, member.offset);
    end = std::max(end, member.offset + elements);
  }
  begin_ = begin;
  end_ = end;
  ascend_ = ascend;
}

/// It starts afresh, since `read_packed` may have given up halfway.
void Members::read_strided(ShapeReader shape, std::int64_t length) {
  packed_ = {};
  begin_ = INT64_MAX;
  end_ = 0;
  ascend_ = true;
  kept_transposed_ = rows_differ_ = cols_differ_ = false;
  strided_.make_room(shape.count());
  while (const std::size_t count = shape.next()) {
    for (std::size_t i = 0; i < count; ++i) {
      const bool has_offsets = shape.shape.offsets.is_given();
      sheaf_strided_member& member = *strided_.extend(1) = shape.member(i, has_offsets ? shape.offsets[i] : end_);
      if (member.rows < 0 || member.cols < 0) refuse_member(shape.first + i, member, length);
      rows_differ_ |= member.rows != strided_[0].rows;
      cols_differ_ |= member.cols != strided_[0].cols;
      if (member.rows == 0 || member.cols == 0) continue;
      if (!has_offsets) {  // with a negative stride, element (0, 0) is not the lowest
        const Wide offset = 2 * Wide{end_} - MatrixReach(Access::matrix({}, member)).lowest;
        member.offset = static_cast<std::int64_t>(std::min<Wide>(offset, length));
      }
      if (!fits(Access::matrix({}, member), length)) refuse_member(shape.first + i, member, length);
      const Interval range = range_of(member);
      any_overlaps_itself_ = any_overlaps_itself_ || repeats_an_element(member);
      ascend_ &= static_cast<std::int64_t>(range.begin) >= end_;
      begin_ = std::min(begin_, static_cast<std::int64_t>(range.begin));
      end_ = std::max(end_, static_cast<std::int64_t>(range.end));
    }
  }
}

Interval SetColumn::cover() const {
  const bool is_small = picks && size() <= members->size() / 4;
  if (!is_small) return {static_cast<std::uint64_t>(members->begin()), static_cast<std::uint64_t>(members->end())};
  Interval hull;
  const auto take = [&](std::uint32_t number) {
    const sheaf_strided_member member = members->at(number);
    const bool has_elements = member.rows != 0 && member.cols != 0;
    if (has_elements) hull = hull_of(hull, range_of(member));
    return has_elements;
  };
  if (size() != 0 && members->ascend() && take(picks->least) && take(picks->most)) return hull;
  std::ranges::for_each(picks->list(), take);
  return hull;
}

sheaf_strided_member Members::at(std::size_t number) const {
  if (packed_.size() == 0) return strided_[number];
  const sheaf_packed_member& member = packed_[number];
  return {member.offset, member.rows, member.cols, member.cols, 1};
}

std::optional<std::int64_t> Members::common_size(bool of_cols) const {
  if (size() == 0 || (of_cols ? cols_differ_ : rows_differ_)) return std::nullopt;
  return of_cols ? at(0).cols : at(0).rows;
}

bool Members::are_disjoint() const {
  if (any_overlaps_itself_ || ascend_) return !any_overlaps_itself_;
  if (disjoint_ == Verdict::unknown) disjoint_ = sort_and_compare() ? Verdict::yes : Verdict::no;
  return disjoint_ == Verdict::yes;
}

bool Members::sort_and_compare() const {
  const std::size_t count = size();
  std::vector<Interval> ranges;
  ranges.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const sheaf_strided_member member = at(i);
    if (member.rows != 0 && member.cols != 0) ranges.push_back(range_of(member));
  }
  return are_apart(std::move(ranges));
}

}  // namespace sheaf::detail
