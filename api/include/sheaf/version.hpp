// Which release a program is compiled with, and which it runs with.
#pragma once

#include <string_view>

#include "sheaf/export.hpp"

/// @{
/// The version of these headers, as macros so that `#if` can read it.
#define SHEAF_VERSION_MAJOR 0
#define SHEAF_VERSION_MINOR 2
#define SHEAF_VERSION_PATCH 0
/// @}

namespace sheaf {

/// "MAJOR.MINOR.PATCH" of the loaded library, which may be later than the headers. The text is never freed.
[[nodiscard]] SHEAF_API std::string_view version() noexcept;

}  // namespace sheaf
