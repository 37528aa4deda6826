// The description of a set's members, and of a selection from them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "sheaf/matrices.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {

inline constexpr std::int64_t max_members = std::int64_t{1} << 30;

/// Above 0, and never the same twice.
inline std::uint64_t new_array_id() {
  static std::atomic<std::uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

/// Where the members lie in their buffer. It does not change once it is shared, and is thread-safe.
///
/// They are kept in 16 bytes each while they are packed and their dimensions fit 32 bits. A packed, column-major member
/// is kept as its transpose, which is row-major.
class Members {
 public:
  /// Throws unless the shape is sound, and each member lies in the first `length` elements.
  Members(const SetShape& shape, std::int64_t length);
  /// Some of another's packed members.
  Members(const Members& all, std::span<const std::uint32_t> numbers);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(packed_.size() + strided_.size()); }
  [[nodiscard]] std::uint64_t id() const { return id_; }
  /// One of these two is null.
  [[nodiscard]] const sheaf_packed_member* packed() const { return packed_.size() != 0 ? packed_.data() : nullptr; }
  [[nodiscard]] const sheaf_strided_member* strided() const { return strided_.size() != 0 ? strided_.data() : nullptr; }
  [[nodiscard]] sheaf_strided_member at(std::size_t number) const;
  /// True if those are the transposes of what the shape gave.
  [[nodiscard]] bool kept_transposed() const { return kept_transposed_; }

  /// All elements lie from `begin` up to, but not including, `end`. Both are 0 if there are none.
  [[nodiscard]] std::int64_t begin() const { return end_ != 0 ? begin_ : 0; }
  [[nodiscard]] std::int64_t end() const { return end_; }
  /// The number of rows, or of columns, if all members have the same.
  [[nodiscard]] std::optional<std::int64_t> common_size(bool of_cols) const;

  /// True if each member lies wholly above those before it.
  [[nodiscard]] bool ascend() const { return ascend_; }
  /// True if the members' ranges do not meet, and none has two elements in one place. Unless they ascend, the first
  /// call sorts them.
  [[nodiscard]] bool are_disjoint() const;

  [[nodiscard]] std::size_t bytes() const {
    return packed_.size() * sizeof(sheaf_packed_member) + strided_.size() * sizeof(sheaf_strided_member);
  }

 private:
  class ShapeReader;
  enum class Verdict : std::uint8_t { unknown, yes, no };

  bool read_packed(ShapeReader shape, std::int64_t length);
  void read_strided(ShapeReader shape, std::int64_t length);
  void note_sizes(std::span<const sheaf_packed_member> added);
  void note_packed(std::span<const sheaf_packed_member> added);
  [[nodiscard]] bool sort_and_compare() const;

  plugin::FlatArray<sheaf_packed_member> packed_;
  plugin::FlatArray<sheaf_strided_member> strided_;
  std::uint64_t id_ = new_array_id();
  std::int64_t begin_ = INT64_MAX;
  std::int64_t end_ = 0;
  bool kept_transposed_ = false;
  bool rows_differ_ = false;
  bool cols_differ_ = false;
  bool ascend_ = true;
  bool any_overlaps_itself_ = false;
  mutable std::atomic<Verdict> disjoint_ = Verdict::unknown;
};

/// The member numbers of a selection. It does not change once it is shared.
struct Picks {
  plugin::FlatArray<std::uint32_t> numbers;
  std::uint32_t least = UINT32_MAX;
  std::uint32_t most = 0;
  std::uint64_t id = new_array_id();

  /// Sets `least` and `most`.
  void note_range();
  [[nodiscard]] std::span<const std::uint32_t> list() const { return {numbers.data(), numbers.size()}; }
};

/// A set without its buffer.
struct SetColumn {
  std::shared_ptr<const Members> members{};  ///< Null where a group has a single argument.
  std::shared_ptr<const Picks> picks{};      ///< Null for all members, in order.
  bool transposed = false;                   ///< Relative to how the members are kept.

  explicit operator bool() const { return members != nullptr; }
  [[nodiscard]] std::size_t size() const { return picks ? picks->numbers.size() : members->size(); }
  [[nodiscard]] sheaf_strided_member at(std::size_t member) const;
  [[nodiscard]] std::optional<std::int64_t> common_size(bool of_cols) const {
    return members->common_size(of_cols != transposed);
  }

  /// Elements that hold all of the column's members. A small selection leaves out the rest of its set, so that ops on
  /// different parts of one set do not seem to depend on each other.
  [[nodiscard]] Interval cover() const;

  /// These members of the column. Throws for a number that is none.
  [[nodiscard]] SetColumn select(const Integers& numbers) const;
  /// The same matrices, as a selection from members of which no two are equal. It is for a column that is no selection.
  [[nodiscard]] SetColumn without_repeats() const;
};

/// All members of a shape.
inline SetColumn column_of(const SetShape& shape, std::int64_t length) {
  auto members = std::make_shared<const Members>(shape, length);
  const bool transposed = members->kept_transposed();
  return {std::move(members), nullptr, transposed};
}

}  // namespace sheaf::detail
