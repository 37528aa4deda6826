// What a plugin throws.
#pragma once

#include <cstdio>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/error_code.hpp"

namespace sheaf::plugin {

/// Reaches the user as a sheaf::Error with the same code and message. std::bad_alloc becomes `out_of_memory`, and any
/// other exception `internal`.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

namespace detail {

inline sheaf_code fail(sheaf_error* error, ErrorCode code, const char* message) noexcept {
  (void)std::snprintf(error->message, sizeof error->message, "%s", message);
  return static_cast<sheaf_code>(code);
}

/// Turns what `call` throws into a code and a message.
template <class Call>
sheaf_code guarded(sheaf_error* error, Call call) noexcept {
  try {
    call();
    return SHEAF_OK;
  } catch (const Error& thrown) {
    return fail(error, thrown.code(), thrown.what());
  } catch (const std::bad_alloc&) {
    return fail(error, ErrorCode::out_of_memory, "out of memory");
  } catch (const std::exception& thrown) {
    return fail(error, ErrorCode::internal, thrown.what());
  } catch (...) {
    return fail(error, ErrorCode::internal, "an exception of unknown type");
  }
}

}  // namespace detail

}  // namespace sheaf::plugin
