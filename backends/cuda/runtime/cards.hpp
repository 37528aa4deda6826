// Which cards there are, or why there are none.
#pragma once

#include <cstddef>
#include <string>

namespace sheaf::cuda {

struct Card {
  int number = 0;
  std::string name;
  int capability = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  bool has_pools = false;  ///< Stream-ordered allocation.

  /// Such as "9.0".
  [[nodiscard]] std::string capability_text() const;
};

/// At least 1. This starts the driver. Throws `unavailable` with what is missing: a driver, a newer one, or a card.
[[nodiscard]] int count_cards();

/// Throws as `count_cards` does, and if there is no such card.
[[nodiscard]] Card find_card(int number);

/// The CUDA version that the driver supports, such as "13.0".
[[nodiscard]] std::string driver_version();

}  // namespace sheaf::cuda
