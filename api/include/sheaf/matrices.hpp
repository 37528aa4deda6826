// Many matrices in one buffer, described by arrays.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>

#include "sheaf/data_buffer.hpp"
#include "sheaf/export.hpp"
#include "sheaf/integers.hpp"
#include "sheaf/operands.hpp"

namespace sheaf {

/// One number that holds for all members of a set, or a borrowed array with an entry for each, or nothing.
class PerMember {
 public:
  PerMember() = default;

  // NOLINTBEGIN(google-explicit-constructor): they convert, as in `.rows = sizes, .cols = 1`.
  template <std::integral Integer>
  PerMember(Integer number) noexcept : number_(static_cast<std::int64_t>(number)) {}
  template <IntegerArray Range>
  PerMember(const Range& values) : array_(values) {}
  PerMember(const Integers& values) noexcept : array_(values) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_given() const noexcept { return number_ || array_; }
  [[nodiscard]] const std::optional<std::int64_t>& number() const noexcept { return number_; }
  [[nodiscard]] const std::optional<Integers>& array() const noexcept { return array_; }

 private:
  std::optional<std::int64_t> number_;
  std::optional<Integers> array_;
};

/// Where the members of a set lie. Its arrays have one length, and are needed only until the set is made.
struct SetShape {
  PerMember rows{};
  PerMember cols = 1;
  /// Where element (0, 0) of each is. By default, the members lie one after another from the buffer's start.
  PerMember offsets{};
  Layout layout = Layout::row_major;  ///< Of packed members.
  PerMember row_strides{};            ///< Give both strides, in place of a layout, or neither.
  PerMember col_strides{};
  std::optional<std::int64_t> count{};  ///< The number of members, which is needed only if there is no array.
};

/// A set of matrices in one buffer, from DataBuffer::matrices, Backend::matrices or Array::matrices. The ops in
/// `sheaf::each` take it in place of a Matrix, a Vector or an Element.
///
/// It is an immutable, reference-counted handle, which any thread may use. It holds a copy of its arrays, and keeps its
/// buffer alive. Every member lies inside the buffer, and members may overlap. A set has at most 2^30 members.
class SHEAF_API Matrices {
 public:
  /// Holds nothing. It leaves out an optional operand, its size is 0, and any other use throws.
  Matrices() = default;

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// The number of members.
  [[nodiscard]] std::size_t size() const noexcept;
  /// An empty handle for a set from Batch::scratch.
  [[nodiscard]] const DataBuffer& buffer() const;

  /// One member, as an operand of a single item. Throws if there is no such member.
  [[nodiscard]] Matrix operator[](std::size_t member) const;
  /// The same, for a member that is one column.
  [[nodiscard]] Vector vector(std::size_t member) const;
  /// The same, for a member that is one element.
  [[nodiscard]] Element element(std::size_t member) const;

  /// The members with these numbers, in this order. A number may repeat; one that is no member's throws.
  [[nodiscard]] Matrices select(const Integers& members) const;
  [[nodiscard]] Matrices select(std::initializer_list<std::int64_t> members) const { return select(Integers(members)); }

  /// The same members, each as Matrix's function of that name gives it. These take constant time.
  [[nodiscard]] Matrices transposed() const;
  [[nodiscard]] Matrices conjugated() const;
  [[nodiscard]] Matrices adjoint() const { return transposed().conjugated(); }

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::SetState> state_;
};

}  // namespace sheaf
