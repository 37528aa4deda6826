// Count the first operand's bytes up from its lowest, and the second's down from its highest. The two share a byte if
// some choice of indices closes the distance between those ends: a linear equation in bounded natural numbers.
#include "support/overlap.hpp"

#include <array>
#include <cstddef>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "support/radix_sort.hpp"

namespace sheaf::detail {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

/// A term of the equation. All reaches add up to less than the two operands' spans, so they stay below 2^63.
using Term = Axis;

/// Four strides, and the bytes within the two elements.
class Terms {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Term& operator[](std::size_t index) const { return terms_[index]; }

  /// Keeps the steps distinct and ascending.
  void add(Term term) {
    if (term.reach == 0) return;
    for (std::size_t i = 0; i < size_; ++i) {
      if (terms_[i].step == term.step) {
        terms_[i].reach += term.reach;
        return;
      }
      if (terms_[i].step > term.step) std::swap(terms_[i], term);
    }
    terms_[size_++] = term;
  }

  /// Joins each term to the one before it, if together they leave no holes: the elements of a dense row, say.
  void join_dense() {
    std::size_t last = 0;
    for (std::size_t i = 1; i < size_; ++i) {
      Term& fine = terms_[last];
      const Term coarse = terms_[i];
      if (coarse.step - fine.step <= fine.reach && (fine.step == 1 || coarse.step % fine.step == 0)) {
        fine.reach += coarse.reach;
      } else {
        terms_[++last] = coarse;
      }
    }
    size_ = std::min(size_, last + 1);
  }

  /// The terms whose bits are set.
  [[nodiscard]] Terms subset(unsigned mask) const {
    Terms chosen;
    for (std::size_t i = 0; i < size_; ++i) {
      if ((mask >> i & 1U) != 0) chosen.terms_[chosen.size_++] = terms_[i];
    }
    return chosen;
  }

  /// One term that holds every sum of these.
  [[nodiscard]] Term envelope() const {
    Term all = terms_[0];
    for (std::size_t i = 1; i < size_; ++i) all = {std::gcd(all.step, terms_[i].step), all.reach + terms_[i].reach};
    return all;
  }

 private:
  std::array<Term, 5> terms_;
  std::size_t size_ = 0;
};

/// `count` numbers, `step` apart.
struct Progression {
  std::uint64_t first = 0;
  std::uint64_t step = 0;
  std::uint64_t count = 0;
};

/// The least x for which `factor * x` and `target` are congruent, and the period of the others.
struct Residue {
  std::uint64_t least;
  std::uint64_t period;
};

std::optional<Residue> solve_congruence(std::uint64_t factor, std::uint64_t target, std::uint64_t modulus) {
  if (factor == 1) return Residue{target % modulus, modulus};
  // Euclid's algorithm, extended. No coefficient exceeds the modulus.
  std::uint64_t divisor = modulus;
  std::int64_t inverse = 0;
  std::int64_t next = 1;
  for (std::uint64_t rest = factor % modulus; rest != 0;) {
    inverse = std::exchange(next, inverse - static_cast<std::int64_t>(divisor / rest) * next);
    divisor = std::exchange(rest, divisor % rest);
  }
  if (target % divisor != 0) return std::nullopt;
  const std::uint64_t period = modulus / divisor;
  if (inverse < 0) inverse += static_cast<std::int64_t>(period);
  return Residue{
      static_cast<std::uint64_t>(UnsignedWide{target / divisor} * static_cast<std::uint64_t>(inverse) % period),
      period};
}

/// The values of `left` that some value of `right` brings to `total`.
Progression shares_of(Term left, Term right, std::uint64_t total) {
  const std::uint64_t least = total - std::min(total, right.reach);
  const std::uint64_t low = (least + left.step - 1) / left.step;
  const std::uint64_t high = std::min(total, left.reach) / left.step;
  if (low > high) return {};
  const std::optional<Residue> skip = solve_congruence(left.step, total - low * left.step, right.step);
  if (!skip || skip->least > high - low) return {};
  // The step can wrap around only if the count is 1.
  return {(low + skip->least) * left.step, skip->period * left.step, (high - low - skip->least) / skip->period + 1};
}

/// True if one value of each term adds up to `total`. Splits the terms into the two groups that can share the total in
/// the fewest ways, and tries each way. A single term is such a group, so there are never more ways than the shortest
/// term has values.
bool can_sum_to(const Terms& terms, std::uint64_t total) {
  if (terms.size() == 0) return total == 0;
  if (terms.size() == 1) return total <= terms[0].reach && total % terms[0].step == 0;
  if (terms.size() == 2) return shares_of(terms[0], terms[1], total).count != 0;

  unsigned best_mask = 0;
  Progression best{.count = std::numeric_limits<std::uint64_t>::max()};
  for (unsigned mask = 1; mask < 1U << (terms.size() - 1) && best.count > 1; ++mask) {
    const Progression shares = shares_of(terms.subset(mask).envelope(), terms.subset(~mask).envelope(), total);
    if (shares.count < best.count) {
      best = shares;
      best_mask = mask;
    }
  }
  const Terms left = terms.subset(best_mask);
  const Terms right = terms.subset(~best_mask);
  for (std::uint64_t i = 0; i < best.count; ++i) {
    // From the middle on, where sums lie thickest.
    const std::uint64_t share = best.first + (i + best.count / 2) % best.count * best.step;
    if (can_sum_to(left, share) && can_sum_to(right, total - share)) return true;
  }
  return false;
}

void add_terms(const sheaf_operand& operand, Terms& terms) {
  const Sides sides = sides_of(operand);
  terms.add({1, sides.element_size - 1});
  terms.add(sides.inner);
  terms.add(sides.outer);
}

}  // namespace

bool are_apart(std::vector<Interval> intervals) {
  std::erase_if(intervals, [](const Interval& x) { return x.empty(); });
  radix_sort(intervals, [](const Interval& x) { return x.begin; });
  return std::ranges::adjacent_find(intervals, &Interval::meets) == intervals.end();
}

bool overlaps_itself(const sheaf_operand& operand) {
  if (operand.address == 0) return false;
  if ((operand.rows > 1 && operand.row_stride == 0) || (operand.cols > 1 && operand.col_stride == 0)) return true;
  const auto [inner, outer, element_size] = sides_of(operand);
  if (inner.reach == 0 || inner.reach < outer.step) return false;
  // The two sides first meet at the least common multiple of their steps.
  return UnsignedWide{inner.step / std::gcd(inner.step, outer.step)} * outer.step <= std::min(inner.reach, outer.reach);
}

bool share_memory(const sheaf_operand& first, const sheaf_operand& second) {
  const Interval first_bounds = bounds_of(first);
  const Interval second_bounds = bounds_of(second);
  if (!first_bounds.meets(second_bounds)) return false;
  Terms terms;
  add_terms(first, terms);
  add_terms(second, terms);
  terms.join_dense();
  return can_sum_to(terms, second_bounds.end - 1 - first_bounds.begin);
}

}  // namespace sheaf::detail
