// Saying in each error which file it was.
#pragma once

#include <new>
#include <string>
#include <system_error>

#include "support/fail.hpp"

namespace sheaf::detail {

/// Calls `body`, and turns what it throws into an Error that begins with `attempt`.
auto explaining(const std::string& attempt, const auto& body) {
  try {
    return body();
  } catch (const ItemError&) {
    throw;  // Earlier work failed, which has nothing to do with the file.
  } catch (const GridError&) {
    throw;  // Every rank has this message.
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", attempt, error.what());
  } catch (const std::system_error& error) {
    fail(ErrorCode::io_failed, "{}: {}", attempt, error.code().message());
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::out_of_memory, "{}: the host is out of memory", attempt);
  }
}

}  // namespace sheaf::detail
