#include "sheaf/version.hpp"

#include <boost/config/helper_macros.hpp>

std::string_view sheaf::version() noexcept {
  return BOOST_STRINGIZE(SHEAF_VERSION_MAJOR.SHEAF_VERSION_MINOR.SHEAF_VERSION_PATCH);
}
