// Shapes have addresses of their own, at which their words lie.
#include <fmt/format.h>

#include <map>
#include <span>

#include "areas.hpp"
#include "model/random.hpp"
#include "sheaf/shape_helper.hpp"

namespace sheaf::check {
namespace {

/// Of every rank, and more than a GPU's constant space holds. Others come and go between them.
std::vector<ShapeInfo> many_shapes(const Subject& subject) {
  Random random(subject.seed);
  const ShapeHelper helper = subject.backend.shapes();
  std::vector<ShapeInfo> held;
  for (int number = 0; number < 600; ++number) {
    std::vector<std::int64_t> extents(number % max_rank + 1, 1);
    extents[random.any(0, std::ssize(extents) - 1)] = number + 2;
    const ShapeInfo shape = helper.get(DataType::f32, Layout::row_major, extents);
    if (number % 3 != 0) held.push_back(shape);
    if (number % 50 == 0) helper.purge();
  }
  return held;
}

void shape_addresses(const Subject& subject) {
  std::multimap<std::uint64_t, ShapeInfo> by_address;
  for (const ShapeInfo& shape : many_shapes(subject)) by_address.emplace(shape.device_address(), shape);
  std::uint64_t end = 1;
  for (const auto& [address, shape] : by_address) {
    require(address >= end, "a shape has the address 0, or shares addresses with another");
    require(address % sizeof(std::int64_t) == 0, "a shape's address is not a multiple of 8");
    end = address + shape.words().size_bytes();
  }
}

Bytes bytes_at(const Backend& backend, std::uint64_t address, std::size_t count) {
  if (backend.host_addressable()) {
    const auto* first = reinterpret_cast<const std::byte*>(address);
    return {first, first + count};
  }
  DataBuffer adopted;
  try {
    adopted = backend.adopt(DataType::u8, address, static_cast<std::int64_t>(count), false);
  } catch (const Error&) {
    skip("the host has no way to read the backend's shapes");
  }
  return adopted.to_bytes();
}

void shape_words(const Subject& subject) {
  for (const ShapeInfo& shape : many_shapes(subject)) {
    const std::span<const std::byte> words = std::as_bytes(shape.words());
    require_bytes(bytes_at(subject.backend, shape.device_address(), words.size()), {words.begin(), words.end()},
                  fmt::format("the words at the address of a shape of rank {} are wrong", shape.rank()));
  }
}

}  // namespace

CaseList shape_cases() { return {{"shapes/addresses", shape_addresses}, {"shapes/words", shape_words}}; }

}  // namespace sheaf::check
