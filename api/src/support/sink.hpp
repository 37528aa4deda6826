// Where a writer's bytes go.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace sheaf::detail {

/// Takes all the bytes, or throws.
using Sink = std::function<void(std::span<const std::byte>)>;

/// Gives the whole of a file to the sink.
using Writer = std::function<void(const Sink&)>;

}  // namespace sheaf::detail
