// Whether a backend has what a program needs.
#pragma once

#include "sheaf/backend.hpp"
#include "sheaf/loader.hpp"

namespace sheaf::loader {

/// Throws `invalid_argument` for an op or a type that no backend could have.
void check_spelling(const BackendNeeds& needs);

/// Throws `unsupported`, with all that the backend lacks.
void check_needs(const Backend& backend, const BackendNeeds& needs);

}  // namespace sheaf::loader
