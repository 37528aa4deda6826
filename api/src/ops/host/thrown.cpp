#include "ops/host/thrown.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <typeinfo>

#include "sheaf/error.hpp"
#include "support/plugin_error.hpp"

namespace sheaf::detail {
namespace {

void name_thrown_type(sheaf_error& error) noexcept {
  const std::type_info* type = abi::__cxa_current_exception_type();
  const char* mangled = type != nullptr ? type->name() : "unknown";
  const boost::core::scoped_demangled_name readable(mangled);
  (void)std::snprintf(error.message, sizeof error.message, "an exception of type %s",
                      readable.get() != nullptr ? readable.get() : mangled);
}

/// Cuts a long text between two characters of UTF-8.
void set_thrown_text(sheaf_error& error, std::string_view text) noexcept {
  if (text.empty()) return name_thrown_type(error);
  std::size_t length = std::min(text.size(), sizeof error.message - 1);
  while (length > 0 && length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80) --length;
  error.message[text.copy(error.message, length)] = '\0';
}

}  // namespace

ErrorCode describe_thrown(ErrorCode otherwise, sheaf_error& error) noexcept {
  const auto result = [&](ErrorCode code, const char* text) {
    set_thrown_text(error, text != nullptr ? text : "");
    return code;
  };
  try {
    throw;
  } catch (const Error& thrown) {
    return result(error_code_of(static_cast<sheaf_code>(thrown.code())), thrown.what());
  } catch (const std::bad_alloc&) {
    return result(ErrorCode::out_of_memory, "out of memory");
  } catch (const std::invalid_argument& thrown) {
    return result(ErrorCode::invalid_argument, thrown.what());
  } catch (const std::out_of_range& thrown) {
    return result(ErrorCode::out_of_range, thrown.what());
  } catch (const std::exception& thrown) {
    return result(otherwise, thrown.what());
  } catch (const std::string& text) {
    return result(otherwise, text.c_str());
  } catch (const char* text) {
    return result(otherwise, text);
  } catch (...) {
    return result(otherwise, nullptr);
  }
}

}  // namespace sheaf::detail
