// A backend's interned shapes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "sheaf/cache.hpp"
#include "sheaf/export.hpp"
#include "sheaf/shape_info.hpp"

namespace sheaf {

class Workspace;

/// A backend's cache of shapes, from Backend::shapes. Equal shapes share one address while either is held, also after
/// an eviction or a purge. The budget is 32 MiB at first, and counts each shape's bookkeeping as well as its words.
///
/// A shape is refused if its rank is above `max_rank`, an extent is negative, or its length or the distance between
/// two of its elements does not fit in 64 signed bits.
class SHEAF_API ShapeHelper : public Cache {
 public:
  /// Holds nothing; any use throws.
  ShapeHelper() = default;

  /// The shape of packed elements.
  [[nodiscard]] ShapeInfo get(DataType type, Layout layout, std::span<const std::int64_t> extents) const;
  [[nodiscard]] ShapeInfo get(DataType type, Layout layout, std::initializer_list<std::int64_t> extents) const {
    return get(type, layout, std::span(extents));
  }

  /// The shape with any strides, also zero or negative ones.
  [[nodiscard]] ShapeInfo get(const ShapeDescriptor& shape) const;

  /// Rank 0, and no element.
  [[nodiscard]] ShapeInfo empty(DataType type) const { return get({.type = type, .empty = true}); }

  /// Rank 0, and one element.
  [[nodiscard]] ShapeInfo scalar(DataType type) const { return get(type, Layout::row_major, {}); }

  [[nodiscard]] ShapeInfo vector(DataType type, std::int64_t length) const {
    return get(type, Layout::row_major, {length});
  }

  /// Checks all of `words`, which are in ND4J's layout, and copies them if they are new. They stay the caller's. The
  /// result is the shape of their descriptor, so an element-wise stride that they leave at 0 is filled in.
  [[nodiscard]] ShapeInfo from_words(std::span<const std::int64_t> words) const;

  /// The same, for words that lie in a workspace. The result never does, so it outlives the workspace's scope.
  [[nodiscard]] ShapeInfo from_words(std::span<const std::int64_t> words, const Workspace& /*owner*/) const {
    return from_words(words);
  }

  /// True if the shape is cached or held, so that `get` would hit. Inserts nothing, and counts as no lookup.
  [[nodiscard]] bool contains(const ShapeDescriptor& shape) const;
};

}  // namespace sheaf
