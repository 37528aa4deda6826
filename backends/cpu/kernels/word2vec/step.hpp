// Where the two halves of the word2vec kernel meet: plain code lists the steps, and SIMD code takes them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sheaf/plugin/helpers/word2vec/rules.hpp"

namespace sheaf::cpu::word2vec {

using namespace plugin::word2vec;

/// Trains some input rows against some target rows. A row may appear more than once.
struct Step {
  std::array<float*, step_targets> targets;  ///< Those past the count are fit to prefetch.
  float* const* inputs;
  const float* upcoming;  ///< An input row that later steps will want.
  float rate;
  int input_count;
  unsigned target_count;  ///< At least 1.
  unsigned positives;     ///< Bit i is set if target i is positive.
};

/// A step prefetches the rows of the one this far ahead, so a list of steps is followed by as many readable ones.
inline constexpr int lookahead = 2;

/// Into the second-level cache, which can wait for more lines at once than the first.
[[gnu::always_inline]] inline void prefetch_line(const void* element) { __builtin_prefetch(element, 0, 2); }

/// The arithmetic, for one instruction set.
struct Kernels {
  /// `spare_row` is working memory of that width.
  using Run = void (*)(std::span<const Step> steps, std::int64_t width, float* spare_row);

  Run each_input;      ///< Every input meets every target.
  Run mean_of_inputs;  ///< The mean of the inputs does.
  /// Gives `row` the merged changes of its copies.
  void (*merge)(float* row, std::span<const float* const> copies, std::int64_t width);
};

}  // namespace sheaf::cpu::word2vec
