// Sorts and searches address ranges.
#pragma once

#include <algorithm>
#include <bit>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace sheaf::detail {

/// A radix sort, by a 64-bit `address_of(element)`.
template <class T, class AddressOf>
void sort_by_address(std::vector<T>& elements, AddressOf address_of) {
  const auto less = [address_of](const T& a, const T& b) { return address_of(a) < address_of(b); };
  if (std::is_sorted(elements.begin(), elements.end(), less)) return;
  boost::sort::spreadsort::integer_sort(
      elements.begin(), elements.end(),
      [address_of](const T& element, unsigned shift) { return address_of(element) >> shift; }, less);
}

/// The last of `count` sorted elements whose `begin` is at most `address`, or else the first. Unlike std::upper_bound,
/// it has no branch that depends on the address.
template <class T>
const T* last_at_or_below(const T* first, std::size_t count, std::uint64_t address) {
  for (; count > 1; count -= count / 2) first += first[count / 2].begin <= address ? count / 2 : 0;
  return first;
}

/// Drops most repeats as they come, which saves storing and sorting them. A Range has a `begin` above 0.
template <class Range>
class SortedRanges {
 public:
  explicit SortedRanges(std::size_t expected) : expected_(expected) {}

  void add(const Range& range) {
    if (recent_.empty()) {
      recent_.resize(std::bit_ceil(std::clamp<std::size_t>(expected_ / 8, 2, most_recent)));
      ranges_.reserve(expected_);
    }
    __builtin_prefetch(&slot_of(range));
    ranges_.push_back(range);
    if (ranges_.size() == sifted_ + group_size) sift();
  }

  /// By `begin`. Some repeats may be left.
  [[nodiscard]] std::vector<Range> take() && {
    sort_by_address(ranges_, [](const Range& range) { return range.begin; });
    return std::move(ranges_);
  }

 private:
  static constexpr std::size_t most_recent = std::size_t{1} << 20U;
  static constexpr std::size_t group_size = 64;

  Range& slot_of(const Range& range) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return recent_[(range.begin * golden_ratio) >> std::countl_zero(std::uint64_t{recent_.size() - 1})];
  }

  void sift() {
    for (std::size_t i = sifted_; i < ranges_.size(); ++i) {
      const Range range = ranges_[i];
      ranges_[sifted_] = range;
      sifted_ += std::exchange(slot_of(range), range) != range ? 1 : 0;
    }
    ranges_.resize(sifted_);
  }

  std::size_t expected_;
  std::size_t sifted_ = 0;
  std::vector<Range> recent_;
  std::vector<Range> ranges_;
};

}  // namespace sheaf::detail
