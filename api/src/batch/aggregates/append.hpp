// Turns an Aggregate into an item.
#pragma once

#include "batch/batch_builder.hpp"
#include "sheaf/aggregate.hpp"

namespace sheaf::detail {

/// Appends one item. A bad one is recorded as the builder's fault; this throws only as BatchBuilder::append does.
void append_aggregate(const Aggregate& item, BatchBuilder& builder);

}  // namespace sheaf::detail
