// Throwing a sheaf::Error with a formatted message.
#pragma once

#include <fmt/format.h>

#include "sheaf/error.hpp"

namespace sheaf::detail {

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, fmt::format_string<const Args&...> format,
                                                 const Args&... args) {
  throw Error(code, fmt::format(format, args...));
}

}  // namespace sheaf::detail
