// Operands are small integers, so every order of summation gives the same result, and the host can hold them narrow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sheaf/backend.hpp"

namespace sheaf::bench::cuda {

using Inputs = std::vector<std::int8_t>;
using Results = std::vector<std::int16_t>;

/// What an output holds until it is written. No sum of up to 1,800 products comes to this.
inline constexpr std::int16_t unwritten = 30'000;

/// `count` items, each of whose sides is drawn from `least` to `most`.
struct Recipe {
  DataType type = DataType::f32;
  int count = 1;
  int least = 1;
  int most = 1;
};

/// Gives a matrix its offset, a multiple of 16 bytes, which cuBLAS prefers, and moves `end` past it.
inline std::int64_t append_matrix(std::int64_t& end, int elements) {
  return std::exchange(end, end + (elements + 3) / 4 * 4);
}

/// Seeded integers from -4 to 4, and never 0.
[[nodiscard]] Inputs random_inputs(std::size_t count, std::uint64_t seed);

/// Waits until they are on the device.
[[nodiscard]] DataBuffer upload_as(const Backend& backend, DataType type, const Inputs& values);

/// Throws, blaming `writer`, unless the buffer begins with `expected`.
void check_results(const DataBuffer& buffer, std::span<const std::int16_t> expected, const std::string& writer);

/// Throws, blaming `writer`, unless each element is within `tolerance` of the expected one.
void check_within(double tolerance, const DataBuffer& buffer, const std::vector<double>& expected,
                  const std::string& writer);

}  // namespace sheaf::bench::cuda
