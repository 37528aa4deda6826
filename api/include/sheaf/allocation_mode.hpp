// The ways in which a backend can get a buffer's memory.
#pragma once

#include <cstdint>
#include <string_view>

#include "sheaf/export.hpp"
#include "sheaf/plugin/abi.h"

namespace sheaf {

/// Where a buffer's memory comes from. A backend with one allocator treats all modes alike.
enum class AllocationMode : std::uint8_t {
  pooled = SHEAF_ALLOCATE_POOLED,  ///< Freed memory is kept for the next buffer of about that size.
  heap = SHEAF_ALLOCATE_HEAP,      ///< From the plain allocator, and freed at once.
  direct = SHEAF_ALLOCATE_DIRECT,  ///< Straight from the system: page-aligned, and in huge pages when large.
};

/// "pooled", "heap" or "direct".
[[nodiscard]] SHEAF_API std::string_view name_of(AllocationMode mode) noexcept;

/// The mode with this name, ignoring letter case and surrounding spaces; "javacpp" means `pooled`. Any other name is an
/// Error that lists the right ones.
[[nodiscard]] SHEAF_API AllocationMode parse_allocation_mode(std::string_view name);

}  // namespace sheaf
