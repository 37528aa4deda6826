#include "values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

namespace sheaf::bench::cuda {

Inputs random_inputs(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Inputs values(count);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < count; ++i) {
    bits = i % 16 == 0 ? random() : bits >> 3U;
    const int draw = static_cast<int>(bits % 8) - 4;
    values[i] = static_cast<std::int8_t>(draw + static_cast<int>(draw >= 0));
  }
  return values;
}

DataBuffer upload_as(const Backend& backend, DataType type, const Inputs& values) {
  DataBuffer buffer = backend.upload(values).cast(type);
  buffer.flush();
  return buffer;
}

void check_results(const DataBuffer& buffer, std::span<const std::int16_t> expected, const std::string& writer) {
  // Piece by piece, since a gigabyte of fresh pages would take the host longer than the copy.
  Results piece(std::min(expected.size(), std::size_t{1} << 24U));
  for (std::int64_t start = 0; start < std::ssize(expected); start += std::ssize(piece)) {
    const std::span found = std::span(piece).first(std::min(piece.size(), expected.size() - start));
    buffer.view({start, std::ssize(found)}).cast(DataType::i16).read_into(found);
    const auto wrong = std::ranges::mismatch(found, expected.subspan(start)).in1;
    if (wrong == found.end()) continue;
    const std::int64_t at = start + (wrong - found.begin());
    throw std::runtime_error(fmt::format("{} gives {} for output element {}, and a plain loop gives {}", writer,
                                         buffer.get<double>(at), at, expected[at]));
  }
}

void check_within(double tolerance, const DataBuffer& buffer, const std::vector<double>& expected,
                  const std::string& writer) {
  const std::vector<double> found = buffer.cast(DataType::f64).to_vector<double>();
  const auto [wrong, right] =
      std::ranges::mismatch(found, expected, [=](double x, double y) { return std::abs(x - y) <= tolerance; });
  if (wrong == found.end()) return;
  throw std::runtime_error(
      fmt::format("{} gives {} for element {}, which is {}", writer, *wrong, wrong - found.begin(), *right));
}

}  // namespace sheaf::bench::cuda
