#include "sparse/exact_sum.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace sheaf::detail::sparse {

void ExactSum::add(double term) {
  if (std::isnan(term)) {
    ++words_[nans];
  } else if (std::isinf(term)) {
    ++words_[term > 0 ? infinities : negative_infinities];
  } else {
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(term));
    const std::uint64_t exponent = bits >> 52U;
    const std::uint64_t shift = exponent != 0 ? exponent - 1 : 0;
    __extension__ using Bits = unsigned __int128;
    Bits rest = Bits{bits - (shift << 52U)} << (shift % 32);  // what is left of the exponent is the leading 1
    for (std::size_t digit = shift / 32; rest != 0; ++digit, rest >>= 32U) {
      const std::int64_t part = static_cast<std::uint32_t>(rest);
      words_[digit] += term < 0 ? -part : part;
    }
    if (++terms_ % (1U << 30U) == 0) carry();
  }
}

/// Leaves each digit from 0 to 2^32 - 1, but for the highest, which has the sign.
void ExactSum::carry() {
  for (std::size_t digit = 0; digit + 1 < digits; ++digit) {
    words_[digit + 1] += words_[digit] >> 32;
    words_[digit] &= UINT32_MAX;
  }
}

double ExactSum::total(GridState& grid) {
  carry();
  grid.sum({reinterpret_cast<std::uint64_t*>(words_.data()), words_.size()});
  const bool up = words_[infinities] != 0;
  const bool down = words_[negative_infinities] != 0;
  if (words_[nans] != 0 || (up && down)) return std::numeric_limits<double>::quiet_NaN();
  if (up || down) return up ? HUGE_VAL : -HUGE_VAL;

  carry();
  const bool negative = words_[digits - 1] < 0;
  if (negative) {
    for (std::int64_t& word : words_) word = -word;
    carry();
  }
  long double sum = 0;
  for (std::size_t digit = 0; digit < digits; ++digit)
    sum += std::ldexp(static_cast<long double>(words_[digit]), static_cast<int>(32 * digit) - 1074);
  return static_cast<double>(negative ? -sum : sum);
}

}  // namespace sheaf::detail::sparse

double sheaf::Grid::sum(double term) const {
  detail::GridState& grid = detail::state_of(*this);
  return grid.together([&] {
    grid.require_same("sum");
    detail::sparse::ExactSum terms;
    terms.add(term);
    return terms.total(grid);
  });
}
