// Half a step of alternating least squares: the films' factors are fixed, and each user's are fitted to their ratings.
#pragma once

#include <span>
#include <vector>

namespace sheaf::bench {

/// For each user, `(Σ y yᵀ + ridge I) x = Σ rating y`, where the y are the factors of the films that they rated.
struct HalfStep {
  static constexpr int factors = 64;
  static constexpr float ridge = 0.1F;

  std::vector<int> counts;  ///< Each user's number of ratings.
  std::vector<int> starts;  ///< Where theirs begin in `films` and `ratings`.
  std::vector<int> films;
  std::vector<float> ratings;
  std::span<float> table;  ///< A row for each film.
  std::span<float> fits;   ///< A row for each user, which is their x.
};

}  // namespace sheaf::bench
