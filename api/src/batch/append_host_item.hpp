// Appending an item of a HostOp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "batch/batch_builder.hpp"
#include "ops/host/op_state.hpp"

namespace sheaf::detail {

/// A fault of the item is kept in the batch. If this throws, the batch is as it was.
void append_call(const std::shared_ptr<const HostOpState>& op, std::span<const Matrix> operands,
                 std::span<const std::int64_t> integers, std::span<const Scalar> reals, BatchBuilder& builder);

}  // namespace sheaf::detail
