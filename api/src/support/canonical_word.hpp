// Comparing a name that a user has typed.
#pragma once

#include <string>
#include <string_view>

namespace sheaf::detail {

/// Without surrounding spaces, and with ASCII letters in lower case whatever the locale.
std::string canonical_word(std::string_view text);

}  // namespace sheaf::detail
