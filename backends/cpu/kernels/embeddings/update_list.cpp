#include "kernels/embeddings/update_list.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

namespace sheaf::cpu {
namespace {

constexpr int min_digit_bits = 4;
constexpr int max_digit_bits = 11;
constexpr std::int64_t min_sorted_part = 1 << 14;

std::int64_t most_sorted_parts(std::int64_t updates) { return std::max<std::int64_t>(updates / min_sorted_part, 1); }

int bits_in(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }

}  // namespace

std::size_t UpdateList::bytes_for(std::int64_t capacity) {
  if (capacity > std::int64_t{1} << 56) throw std::bad_alloc();  // only a stride of 0 allows so many indices
  return 2 * capacity * sizeof(Update) + (most_sorted_parts(capacity) << max_digit_bits) * sizeof(std::int64_t);
}

UpdateList::UpdateList(std::byte* memory, std::int64_t capacity)
    : updates_(reinterpret_cast<Update*>(memory)),
      spare_(updates_ + capacity),
      places_(reinterpret_cast<std::int64_t*>(spare_ + capacity)) {}

// A radix sort of the rows' addresses, from the lowest digit. It needs only the bits from those of one row's step up to
// those of the whole table's size, since any two rows differ there. A short list takes short digits, so that the time
// goes to its updates and not to the counters.
std::span<const Update> UpdateList::group_by_row(std::int64_t rows, std::int64_t row_step, Threads& threads,
                                                 std::int64_t max_parts) {
  const auto step = static_cast<std::uint64_t>(std::abs(row_step));
  if (size_ > 1 && rows > 1) {
    const int first_bit = bits_in(step) - 1;
    const int key_bits = bits_in(step * rows) - first_bit;
    const int most_bits = std::clamp(bits_in(size_), min_digit_bits, max_digit_bits);
    const int passes = (key_bits + most_bits - 1) / most_bits;
    const int bits = (key_bits + passes - 1) / passes;
    const std::int64_t parts = std::min(max_parts, most_sorted_parts(size_));
    for (int shift = first_bit; shift < first_bit + key_bits; shift += bits) sort_by_digit(shift, bits, threads, parts);
  }
  return {updates_, static_cast<std::size_t>(size_)};
}

// A counting sort. Each part counts the digits in its stretch of the list, and then moves its updates behind those with
// a lower digit, and behind those of earlier stretches with the same one.
void UpdateList::sort_by_digit(int shift, int bits, Threads& threads, std::int64_t parts) {
  const std::int64_t digits = std::int64_t{1} << bits;
  const auto digit_of = [=](const Update& update) { return (update.row >> shift) & (digits - 1); };
  const auto stretch = [&](std::int64_t part) {
    const std::int64_t each = size_ / parts;
    return std::span(updates_ + part * each, updates_ + (part + 1 == parts ? size_ : (part + 1) * each));
  };

  threads.for_each(parts, [&](std::int64_t part) {
    std::int64_t* counts = places_ + part * digits;
    std::fill_n(counts, digits, 0);
    for (const Update& update : stretch(part)) ++counts[digit_of(update)];
  });
  std::int64_t before = 0;
  for (std::int64_t digit = 0; digit < digits; ++digit) {
    for (std::int64_t part = 0; part < parts; ++part) before += std::exchange(places_[part * digits + digit], before);
  }
  threads.for_each(parts, [&](std::int64_t part) {
    std::int64_t* places = places_ + part * digits;
    for (const Update& update : stretch(part)) spare_[places[digit_of(update)]++] = update;
  });
  std::swap(updates_, spare_);
}

std::span<const Update> part_of(std::span<const Update> grouped, std::int64_t part, std::int64_t parts) {
  const auto start = [&](std::int64_t which) {
    if (which == parts) return grouped.end();
    const auto even = grouped.begin() + std::ssize(grouped) / parts * which;
    if (even == grouped.begin()) return even;
    return std::partition_point(even, grouped.end(), [&](const Update& update) { return update.row == even[-1].row; });
  };
  return {start(part), start(part + 1)};
}

}  // namespace sheaf::cpu
