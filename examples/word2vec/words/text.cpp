#include "word2vec/words/text.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/locale/utf.hpp>
#include <locale>

namespace word2vec {

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) words.emplace_back(word);
  return words;
}

std::string lower_case(std::string_view word) {
  return boost::to_lower_copy(std::string(word), std::locale::classic());
}

bool is_utf8(std::string_view word) {
  namespace utf = boost::locale::utf;
  for (const char* at = word.begin(); at != word.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, word.end()))) return false;
  }
  return true;
}

}  // namespace word2vec
