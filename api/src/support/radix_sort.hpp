// Sorts by addresses, in linear time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace sheaf::detail {

/// A stable sort by a 64-bit `key_of(element)`. Addresses in a batch agree in most of their high and low bits, which
/// it skips, so two or three passes are the rule.
template <class T, class Allocator, class KeyOf>
void radix_sort(std::vector<T, Allocator>& elements, KeyOf key_of) {
  if (std::ranges::is_sorted(elements, {}, key_of)) return;
  std::uint64_t unsorted_bits = 0;
  for (const T& element : elements) unsorted_bits |= key_of(element) ^ key_of(elements.front());

  const std::uint64_t radix = std::clamp<std::size_t>(std::bit_floor(elements.size()), 16, 2048);
  std::vector<T, Allocator> sorted(elements.size());
  while (unsorted_bits != 0) {
    const int shift = std::countr_zero(unsorted_bits);
    const auto digit_of = [&](const T& element) { return key_of(element) >> shift & (radix - 1); };
    std::vector<std::size_t> starts(radix + 1);
    for (const T& element : elements) ++starts[digit_of(element) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const T& element : elements) sorted[starts[digit_of(element)]++] = element;
    elements.swap(sorted);
    unsorted_bits &= ~((radix - 1) << shift);
  }
}

}  // namespace sheaf::detail
