#include "support/canonical_word.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <locale>

namespace sheaf::detail {

std::string canonical_word(std::string_view text) {
  const std::locale& ascii = std::locale::classic();
  return boost::to_lower_copy(boost::trim_copy(std::string(text), ascii), ascii);
}

}  // namespace sheaf::detail
