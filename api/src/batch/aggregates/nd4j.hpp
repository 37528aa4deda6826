// Turning ND4J's six aggregates into items.
#pragma once

#include "batch/aggregates/reader.hpp"
#include "batch/batch_builder.hpp"
#include "ops/nd4j/form.hpp"
#include "ops/op.hpp"

namespace sheaf::detail {

/// Appends the item in the form that its descriptor and abi.h give. The op is one of ND4J's, and the item has its form.
void lower_nd4j(const Op& op, const AggregateReader& item, BatchBuilder& builder);

}  // namespace sheaf::detail
