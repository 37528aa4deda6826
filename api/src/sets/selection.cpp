// Picking members of a set by number.
#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sets/integer_arrays.hpp"
#include "sets/members.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

/// Copies and checks in one pass, which has no branch, and so takes vector instructions.
template <class Integer>
void copy_numbers(std::span<const Aliased<Integer>> numbers, std::size_t limit, Picks& picks) {
  std::uint32_t* to = picks.numbers.extend(numbers.size());
  Integer least = numbers.front().value;
  Integer most = least;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Integer number = numbers[i].value;
    to[i] = static_cast<std::uint32_t>(number);  // NOLINT(bugprone-signed-char-misuse)
    least = std::min(least, number);
    most = std::max(most, number);
  }
  picks.least = static_cast<std::uint32_t>(least);  // NOLINT(bugprone-signed-char-misuse)
  picks.most = static_cast<std::uint32_t>(most);    // NOLINT(bugprone-signed-char-misuse)
  const auto is_bad = [&](Integer number) { return std::cmp_less(number, 0) || std::cmp_greater_equal(number, limit); };
  if (!is_bad(least) && !is_bad(most)) return;
  const auto bad = std::ranges::find_if(numbers, is_bad, &Aliased<Integer>::value);
  fail(ErrorCode::out_of_range, "entry {} of the selection is {}, but the set has {} members, counted from 0",
       bad - numbers.begin(), +bad->value, limit);
}

/// Numbers each member by the first one that equals it. `slot_of` gives a member's entry in a table, which starts at 0.
/// It returns those first ones.
template <class SlotOf>
std::vector<std::uint32_t> number_by_first_use(std::span<const sheaf_packed_member> members, Picks& picks,
                                               SlotOf slot_of) {
  std::vector<std::uint32_t> firsts;
  std::uint32_t* numbers = picks.numbers.extend(members.size());
  std::uint32_t no_slot = 0;
  for (std::uint32_t i = 0; i < members.size(); ++i) {
    const sheaf_packed_member& member = members[i];
    std::uint32_t& slot = member.rows != 0 && member.cols != 0 ? slot_of(member) : no_slot;
    const sheaf_packed_member& seen = members[slot != 0 ? slot - 1 : i];
    if (slot != 0 && seen.offset == member.offset && seen.rows == member.rows && seen.cols == member.cols) {
      numbers[i] = numbers[slot - 1];
    } else {
      numbers[i] = static_cast<std::uint32_t>(firsts.size());
      firsts.push_back(i);
      slot = i + 1;
    }
  }
  return firsts;
}

}  // namespace

void Picks::note_range() {
  if (numbers.size() == 0) return;
  const auto [low, high] = std::ranges::minmax(list());
  least = low;
  most = high;
}

sheaf_strided_member SetColumn::at(std::size_t member) const {
  const sheaf_strided_member kept = members->at(picks ? picks->numbers[member] : member);
  return transposed ? sheaf_strided_member{kept.offset, kept.cols, kept.rows, kept.col_stride, kept.row_stride} : kept;
}

SetColumn SetColumn::select(const Integers& numbers) const {
  if (numbers.size() > max_members) {
    fail(ErrorCode::out_of_range, "a set has at most {} members; this one would have {}", max_members, numbers.size());
  }
  if (!integer_types.has(numbers.type()))
    fail(ErrorCode::invalid_argument, "a selection takes numbers, not a mask of bool");
  auto chosen = std::make_shared<Picks>();
  if (numbers.size() == 0) return {members, std::move(chosen), transposed};
  visit_integers(numbers, [&](auto entries) { copy_numbers(entries, size(), *chosen); });
  if (picks) {
    for (std::uint32_t& number : std::span(chosen->numbers.data(), numbers.size())) number = picks->numbers[number];
    chosen->note_range();
  }
  return {members, std::move(chosen), transposed};
}

// Members that do not overlap lie at least the smallest one's size apart. So their offsets, divided by that, can index
// a table directly, and neighbours share its cache lines. A hash table stands in where that one would be mostly empty.
SetColumn SetColumn::without_repeats() const {
  if (members->packed() == nullptr || members->ascend()) return *this;
  const std::span<const sheaf_packed_member> all(members->packed(), members->size());
  std::uint64_t smallest = UINT64_MAX;  // less 1, so that an empty member is the largest
  for (const sheaf_packed_member& member : all) {
    smallest = std::min(smallest, static_cast<std::uint64_t>(std::int64_t{member.rows} * member.cols - 1));
  }
  const int shift = 63 - std::countl_zero(smallest + 1);
  const std::int64_t begin = members->begin();
  const auto slots = static_cast<std::size_t>((members->end() - begin) >> shift) + 1;

  auto numbers = std::make_shared<Picks>();
  std::vector<std::uint32_t> firsts;
  if (slots <= 4 * all.size()) {
    std::vector<std::uint32_t> table(slots);
    firsts = number_by_first_use(
        all, *numbers, [&](const auto& x) -> auto& { return table[(x.offset - begin) >> shift]; });
  } else {
    std::unordered_map<std::int64_t, std::uint32_t> table;
    firsts = number_by_first_use(
        all, *numbers, [&](const auto& x) -> auto& { return table[x.offset]; });
  }
  if (firsts.size() == all.size()) return *this;
  numbers->least = 0;
  numbers->most = static_cast<std::uint32_t>(firsts.size() - 1);
  return {std::make_shared<const Members>(*members, firsts), std::move(numbers), transposed};
}

}  // namespace sheaf::detail
