// The arithmetic and the memory traffic of one item.
#pragma once

#include <cstdint>

#include "ops/op.hpp"

namespace sheaf::detail {

struct Effort {
  std::size_t items = 0;
  double flops = 0;
  double bytes = 0;

  void add(const Effort& more) {
    items += more.items;
    flops += more.flops;
    bytes += more.bytes;
  }
};

/// `writes` has the operands that the item writes.
Effort effort_of(const Op& op, const plugin::Item& item, std::uint64_t writes);

}  // namespace sheaf::detail
