// The open mappings of one storage, ordered so that those at some bytes are found without looking at the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <tuple>

#include "support/overlap.hpp"

namespace sheaf::detail {

/// The bytes of a storage that a Mapping has given to the host.
struct MappedRange {
  std::uint64_t offset;
  std::span<std::byte> host;  ///< The storage's own memory, or else a mirror of it.
  bool writable;

  [[nodiscard]] Interval bytes() const { return {offset, offset + host.size()}; }
};

/// Borrows the ranges. Mappings for reading may overlap, so their order by offset alone does not say where to start a
/// search. They are therefore grouped by size, in powers of two: within a group, a range that reaches some byte starts
/// less than the group's size before it.
class OpenMappings {
 public:
  explicit OpenMappings(bool mirrored) : mirrored_(mirrored) {}

  /// If it throws, it has added nothing.
  void add(const MappedRange& range);
  void remove(const MappedRange& range) noexcept;

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] bool any_writable() const { return !empty() && ranges_.rbegin()->first.writable; }

  /// Calls `visit` with the part among `bytes` of each mapping that is for writing, or of each that is not.
  void for_each_part(const Interval& bytes, bool writable, const std::function<void(const MappedRange&)>& visit) const;

  /// True if one of these host addresses is in a mirror.
  [[nodiscard]] bool mirrors_meet(const Interval& host) const;

 private:
  struct Key {
    bool writable;
    unsigned size_bits;
    std::uint64_t offset;
    std::uintptr_t identity;

    bool operator<(const Key& other) const {
      return std::tie(writable, size_bits, offset, identity) <
             std::tie(other.writable, other.size_bits, other.offset, other.identity);
    }
  };

  static Key key_of(const MappedRange& range);

  bool mirrored_;
  std::map<Key, const MappedRange*> ranges_;
  std::map<std::uint64_t, std::uint64_t> mirrors_;  // from the host address of each one's end to that of its start
};

}  // namespace sheaf::detail
