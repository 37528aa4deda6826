// What a program means, worked out in double and apart from the SDK's reference kernels, so that it checks them too.
#pragma once

#include <string>
#include <vector>

#include "program.hpp"

namespace sheaf::check {

/// One element of an item's output.
struct Outcome {
  Number value = 0;
  double magnitude = 0;  ///< The sum of the absolute values of its terms, where that of a factor is `|re| + |im|`.
};

/// While an item's terms are integers and its magnitudes stay below this, every order of summation is exact in f32.
inline constexpr double exact_limit = 1U << 24U;

/// The item's output, row by row. Nothing is written.
std::vector<Outcome> evaluate(const Item& item, const Arrays& arrays);

/// Writes what `evaluate` gave.
void store(const Item& item, const std::vector<Outcome>& outcomes, Arrays& arrays);

/// How far an output element may be from its value, as a share of its magnitude. `compare_within_bound` says why.
double relative_bound(const Item& item, DataType type);

/// The arrays after running the items in order.
Arrays run_on_host(const Program& program);

/// False if the output shares an element with itself or an input, found by listing every element.
bool is_legal(const Item& item);

// Each comparison returns "" if it finds no fault, and otherwise describes the first.

/// Values must be equal, or both NaN.
std::string compare_values(const Program& program, const Arrays& got, const Arrays& expected);

/// Values must have the same bits.
std::string compare_bits(const Program& program, const Arrays& got, const Arrays& expected);

/// `after` must be `before` with the item applied. An output element may be off by (k + 2) * epsilon * magnitude, where
/// k is the length of the sum in a gemm or a dot, and 0 otherwise. That holds for any order of summation, fused or not,
/// and covers the model's own rounding. Each part of a complex one may be off by twice that. A fill or a copy is exact.
std::string compare_within_bound(const Item& item, const Arrays& before, const Arrays& after);

}  // namespace sheaf::check
