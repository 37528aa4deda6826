// A sum of doubles that does not depend on their order.
#pragma once

#include <array>
#include <cstdint>

#include "sparse/grid.hpp"

namespace sheaf::detail::sparse {

/// Every double is a whole multiple of 2^-1074, so the sum is one long integer. It is kept as digits of 32 bits in
/// words of 64, which leaves room for 2^30 terms between carries.
class ExactSum {
 public:
  void add(double term);

  /// Collective. The sum over all ranks, rounded.
  [[nodiscard]] double total(GridState& grid);

 private:
  static constexpr std::size_t digits = 68;
  /// The words after the digits count the terms that are not finite.
  enum Count : std::uint8_t { nans = digits, infinities, negative_infinities, words };

  void carry();

  std::array<std::int64_t, words> words_{};
  std::uint32_t terms_ = 0;
};

}  // namespace sheaf::detail::sparse
